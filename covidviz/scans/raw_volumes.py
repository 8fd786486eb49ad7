"""NRRD and MetaImage: a header of text, then bare voxels in the same file or in one beside it.

The voxels are read here, by the plane. The formats' libraries would inflate them without a limit,
and open any path that a header names.
"""

import bz2
import io
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO, Any

import nrrd
import numpy as np
from numpy.typing import NDArray

from covidviz.errors import CovidvizError
from covidviz.scans.files import File, decoding
from covidviz.scans.scan import LPS_TO_RAS, Series
from covidviz.scans.volumes import StoredVolume, open_volume

Beside = Callable[[str], File]  # finds the data file that a header names

_LONGEST_HEADER = 2**20
_NRRD_SPACES = {
    **dict.fromkeys(["left-posterior-superior", "lps"], LPS_TO_RAS),
    **dict.fromkeys(["left-anterior-superior", "las"], np.diag([-1, 1, 1, 1])),
    **dict.fromkeys(["right-anterior-superior", "ras"], np.eye(4)),
}
_NRRD_PACKING = {"raw": None, "gzip": "zlib", "gz": "zlib", "bzip2": "bz2", "bz2": "bz2"}
_MILLIMETRES = {"m": 1000, "cm": 10, "um": 0.001}
_META_TYPES = {
    **{"CHAR": "i1", "SHORT": "i2", "INT": "i4", "LONG": "i4", "LONG_LONG": "i8"},
    **{"UCHAR": "u1", "USHORT": "u2", "UINT": "u4", "ULONG": "u4", "ULONG_LONG": "u8"},
    **{"FLOAT": "f4", "DOUBLE": "f8"},
}


@dataclass(frozen=True, eq=False)
class _Data:
    file: File
    start: int  # negative for voxels that end where the file does
    packing: str | None
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def planes(self, numbers: Sequence[int]) -> Iterator[NDArray[Any]]:
        width, height, count = (*self.shape, 1, 1)[:3]
        size = width * height * self.dtype.itemsize
        with self.file.open() as stream:
            stream.seek(*((-size * count, io.SEEK_END) if self.start < 0 else (self.start,)))
            read = _reader(stream, self.packing)
            for number in range(numbers[-1] + 1):
                content = read(size)
                if number in numbers:
                    yield np.frombuffer(content, self.dtype).reshape(height, width).T

    def series(self, name: str, kind: str, affine: NDArray[Any] | None) -> Series:
        stored = StoredVolume(kind, self.shape, self.dtype.itemsize, self.planes, affine)
        return open_volume(name, stored)


def _reader(stream: IO[bytes], packing: str | None) -> Callable[[int], bytes]:
    if packing != "zlib":
        return bz2.BZ2File(stream).read if packing else stream.read
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # with a zlib or a gzip header

    def read(size: int) -> bytes:
        content = bytearray()
        while len(content) < size and not inflater.eof:
            packed = inflater.unconsumed_tail or stream.read(2**16)
            content += inflater.decompress(packed, size - len(content))
            if not packed:
                break
        return bytes(content)

    return read


def _head(file: File) -> io.BytesIO:
    with file.open() as stream:
        return io.BytesIO(stream.read(_LONGEST_HEADER))


def _affine(steps: NDArray[Any], origin: NDArray[Any]) -> NDArray[Any]:
    """From one row for each axis. A flat image gets a third axis."""
    affine = np.eye(4)
    affine[: steps.shape[1], : len(steps)], affine[: len(origin), 3] = steps.T, origin
    return affine


def open_nrrd(file: File, beside: Beside) -> Series:
    """A .nrrd, or a .nhdr whose data file `beside` finds, as a series."""
    with decoding("NRRD file"):
        head = _head(file)
        header = nrrd.read_header(head)
        packing = _NRRD_PACKING.get(header["encoding"], "text")
        skip = header.get("byte skip", header.get("byteskip", 0))
        if (
            packing == "text"
            or (packing and skip)
            or header.get("line skip")
            or header.get("lineskip")
        ):
            raise CovidvizError("This NRRD encoding isn't supported. Save it as raw or gzip.")
        if header["dimension"] > 3:
            raise CovidvizError("This NRRD file holds several volumes. Export a single one.")
        one_voxel = {"dimension": 1, "sizes": np.array([1]), "encoding": "raw"}
        one_voxel |= {key: header[key] for key in ("type", "endian") if key in header}
        dtype = nrrd.read_data(one_voxel, io.BytesIO(bytes(8))).dtype

        affine = None
        space = _NRRD_SPACES.get(header.get("space", "").lower())
        if space is not None and "space directions" in header:
            unit = _MILLIMETRES.get(header.get("space units", ["mm"])[0], 1)
            origin = header.get("space origin", np.zeros(3))
            affine = space @ _affine(np.array(header["space directions"]) * unit, origin * unit)

        named = header.get("data file", header.get("datafile"))
        holder, start = (beside(named), 0) if named else (file, head.tell())
        shape = tuple(header["sizes"].tolist())
        data = _Data(holder, skip if skip < 0 else start + skip, packing, shape, dtype)
        return data.series(file.name, "NRRD file", affine)


def open_metaimage(file: File, beside: Beside) -> Series:
    """A .mha, or a .mhd whose data file `beside` finds, as a series."""
    with decoding("MetaImage file"):
        head, header = _head(file), dict[str, str]()
        for line in head:
            key, _, value = line.decode(errors="replace").partition("=")
            header[key.strip()] = value.strip()
            if "ElementDataFile" in header:  # always the last
                break

        def numbers(*synonyms: str, otherwise: NDArray[Any]) -> NDArray[Any]:
            stated = [np.array(header[key].split(), float) for key in synonyms if key in header]
            return stated[0].reshape(otherwise.shape) if stated else otherwise

        def says(value: str, *synonyms: str) -> bool:
            return any(header.get(key, "").lower() == value for key in synonyms)

        shape = tuple(map(int, header["DimSize"].split()))
        if int(header.get("ElementNumberOfChannels", 1)) > 1 or says("false", "BinaryData"):
            raise CovidvizError("Colour and text MetaImage files aren't supported. Export grey.")
        rank = len(shape)
        axes = numbers("TransformMatrix", "Orientation", "Rotation", otherwise=np.eye(rank))
        spacing = numbers("ElementSpacing", "ElementSize", otherwise=np.ones(rank))
        origin = numbers("Offset", "Position", "Origin", otherwise=np.zeros(rank))
        affine = LPS_TO_RAS @ _affine((axes * spacing[:, None])[:3, :3], origin[:3])

        order = ">" if says("true", "BinaryDataByteOrderMSB", "ElementByteOrderMSB") else "<"
        dtype = np.dtype(order + _META_TYPES[header["ElementType"].removeprefix("MET_")])
        if says("local", "ElementDataFile"):
            holder, start = file, head.tell()
        else:
            holder, start = beside(header["ElementDataFile"]), int(header.get("HeaderSize", 0))
        data = _Data(
            holder, start, "zlib" if says("true", "CompressedData") else None, shape, dtype
        )
        return data.series(file.name, "MetaImage file", affine)
