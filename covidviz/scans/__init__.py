"""From bytes to scans: pictures, DICOM, NIfTI, whole studies and the drawn phantom."""
