"""Who made the public datasets, and on what terms. Cards carry these credits."""

from typing import NamedTuple


class Credit(NamedTuple):
    """Who made a source, and on what terms it may be used."""

    credit: str
    terms: str


_RSNA = "RSNA Pneumonia Detection Challenge"
_CREDITS = {
    "kermany": Credit("Kermany, Zhang and Goldbaum", "CC BY 4.0"),
    "nih": Credit("Wang et al., ChestX-ray14, as selected by Ozturk et al.", "not checked"),
    "rsna": Credit(f"{_RSNA}, via Chowdhury, Rahman et al.", "not stated"),
    "rsna-lungs": Credit(f"{_RSNA}, with masks by Teixeira et al.", "not stated"),
    "cohen": Credit(
        "Cohen, Morrison, Dao et al.; lung masks by V7 Labs",
        "per image, many CC BY-NC-SA; masks CC BY 4.0",
    ),
    "radiography": Credit("Chowdhury, Rahman et al., COVID-19 Radiography Database", "not stated"),
    "jsrt": Credit("Shiraishi et al., JSRT", "research only"),
    "soares": Credit("Soares, Angelov et al., SARS-CoV-2 CT-scan", "CC BY-NC-SA 4.0"),
    "ucsd": Credit(
        "Yang, Zhao, He, Zhang, Xie et al., COVID-CT", "copyright of the papers' authors"
    ),
    "medseg": Credit("MedSeg and Radiopaedia", "CC BY-NC-SA"),
    "percovid": Credit("Bougourzi et al., Per-COVID-19", "research only, non-commercial"),
    "sirm": Credit(
        "MedSeg, from the Italian Society of Medical and Interventional Radiology", "not stated"
    ),
    "finding-lungs": Credit("Mader, Finding and Measuring Lungs in CT Data", "not stated"),
    "lctsc": Credit("Yang et al., Lung CT Segmentation Challenge 2017, TCIA", "CC BY 3.0"),
    "lidc": Credit("Armato et al., LIDC-IDRI, TCIA; 'clear' is model-labelled", "CC BY 3.0"),
    "iqoth": Credit("Alyasriy and Al-Huseiny, IQ-OTH/NCCD", "not checked"),
    "mosmed": Credit("Morozov et al., MosMedData", "not checked"),
    "cmsc678": Credit("Jamdade, CMSC-678-ML-Project", "not stated"),
}


def credit_for(source: str) -> Credit:
    """It is "not given" for a source that covidviz doesn't know."""
    return _CREDITS.get(source, Credit("not given", "not given"))
