"""Chest X-ray and CT models, their graphs and their evidence, for research and teaching."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from covidviz.notebook.evaluation import evaluate
    from covidviz.notebook.prediction import predict
    from covidviz.notebook.training import train

__all__ = ["DISCLAIMER", "evaluate", "predict", "train"]
__version__ = "0.3.0"
DISCLAIMER = "For research and teaching. covidviz is not a medical device."

_HOMES = {"predict": "prediction", "evaluate": "evaluation", "train": "training"}


def __getattr__(name: str) -> Any:
    """Each loads torch, which `--help` and the app's first page must not wait for."""
    if name not in _HOMES:
        raise AttributeError(f"module 'covidviz' has no attribute '{name}'")
    return getattr(import_module(f"covidviz.notebook.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
