"""What the names of folders and the cells of tables usually stand for."""

import re
import unicodedata

from covidviz.datasets.samples import SPLITS, Split

_SPLIT_SPELLINGS: dict[str, Split] = {
    **{split: split for split in SPLITS},
    "training": "train",
    "valid": "val",
    "validation": "val",
    "testing": "test",
}
_SPLIT = re.compile(
    rf"(?<![^\W\d_])({'|'.join(_SPLIT_SPELLINGS)})"
    r"[\W_]?(?:data)?[\W_]?(?:set|split|images?|imgs?|dir|files)?(?![^\W\d_])"
)
_MASKS = re.compile(r"(?:[^\W_]+[\W_]?)?(?:masks?|segmentations?)(?:[\W_][^\W_]+)?")


def tidy(name: str) -> str:
    """One spelling for a name, whichever system or spreadsheet wrote it."""
    return unicodedata.normalize("NFC", " ".join(name.replace("\0", " ").split()).casefold())


def parse_split(text: str) -> Split | None:
    """The split that all of `text` names, as "Training" and "test_set" do."""
    found = _SPLIT.fullmatch(tidy(text))
    return _SPLIT_SPELLINGS[found[1]] if found else None


def split_within(name: str) -> tuple[Split | None, str]:
    """The one split that a name such as "covid_train" mentions, and the rest of the name."""
    if len(found := _SPLIT.findall(name)) != 1:
        return None, name
    return _SPLIT_SPELLINGS[found[0]], _SPLIT.sub("", name).strip(" _-.")


def is_mask_folder(name: str) -> bool:
    """Such as "masks" or "lung segmentations"."""
    return bool(_MASKS.fullmatch(name))


def is_mask_file(stem: str) -> bool:
    """Such as "scan17_mask"."""
    return bool(re.search(r"[\W_]mask$", stem, re.IGNORECASE))


def is_image_folder(name: str) -> bool:
    """A folder that only says that it holds scans."""
    return bool(re.fullmatch(r"(images?|imgs?)[\W_]?\d*|scans|pngs?|jpe?gs?|dicoms?|dcm", name))
