"""Where things live on this computer."""

import os
from functools import cache
from pathlib import Path

from platformdirs import user_data_path

PACKAGE = Path(__file__).parent


def home() -> Path:
    """The folder for the user's checkpoints, runs and caches."""
    return Path(os.environ.get("COVIDVIZ_HOME") or user_data_path("covidviz"))


@cache
def app_folder() -> Path:
    """The folder of `app.py`, `pages/` and `checkpoints/`: in the wheel, or the checkout's root."""
    installed = PACKAGE / "application"
    return installed if installed.is_dir() else PACKAGE.parent


def data_roots() -> list[Path]:
    """The only folders of this computer in which the app's pages may look for datasets."""
    return [Path(root) for root in os.environ.get("COVIDVIZ_DATA", "").split(os.pathsep) if root]


def find_dataset(name: str) -> Path:
    """A dataset that a recipe names: under a data root, or else from the working folder."""
    return next((root / name for root in data_roots() if (root / name).exists()), Path(name))


def examples_folder() -> Path | None:
    """A local folder of the example scans, which takes the place of downloading them."""
    folder = os.environ.get("COVIDVIZ_EXAMPLES")
    return Path(folder) if folder else None
