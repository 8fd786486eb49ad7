"""A recipe holds every setting of a training run."""

import tomllib
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, PositiveFloat, field_validator

from covidviz.errors import CovidvizError
from covidviz.models.families import FAMILIES
from covidviz.models.spec import InputSettings, Settings
from covidviz.scans.scan import Modality

RECIPES = Path(__file__).parent / "recipes"
PRESETS = ("quick", "thorough", "paper")  # a family has some or all of them
DEFAULT_MODEL = "siamese-vgg16"


class Augmentation(Settings):
    """The greatest random change of each kind. Zero turns it off."""

    flip: bool = False
    rotation: float = Field(default=0, ge=0, le=180)  # degrees
    shift: float = Field(default=0, ge=0, le=0.5)  # share of the width
    zoom: tuple[float, float] = (1, 1)
    aspect: float = Field(default=0, ge=0, le=1)  # these three are natural logarithms of a factor
    gamma: float = Field(default=0, ge=0, le=2)
    contrast: float = Field(default=0, ge=0, le=2)
    shading: float = Field(default=0, ge=0, le=1)  # smooth light and dark patches
    sharpness: float = Field(default=0, ge=0, le=1)  # from blurred to sharpened
    clahe: float = Field(default=0, ge=0, le=1)  # the share of scans equalised tile by tile
    local_contrast: float = Field(default=0, ge=0, le=2)  # detail added or taken, at any scale
    haze: float = Field(default=0, ge=0, le=0.5)  # towards the back, as a CT's clear lungs have
    noise: float = Field(default=0, ge=0, le=0.5)
    marks: int = Field(default=0, ge=0, le=32)  # strokes like burnt-in text, arrows and frames
    outline: bool = False  # narrow the lung outline at random, as lung finders differ


AUGMENTATIONS = {
    "none": Augmentation(),
    "paper": Augmentation(flip=True, rotation=10, shift=0.05),
    "full": Augmentation(
        flip=True,
        rotation=10,
        shift=0.04,
        zoom=(0.9, 1.12),
        aspect=0.15,
        gamma=0.4,
        contrast=0.2,
        sharpness=1,
        clahe=0.35,
        local_contrast=1.2,
        noise=0.04,
        marks=2,
        outline=True,
    ),
}


class Recipe(Settings):
    """What to train, on what, and how. docs/training.md explains each field."""

    model: str
    modality: Modality | None = None
    datasets: tuple[str, ...] = ()
    leave_out: tuple[str, ...] = ()  # sources, labels or "source/label"
    merge: dict[str, str] = Field(default_factory=dict)  # old class name to new
    input: InputSettings = InputSettings()
    clear_label: str | None = None
    clear_share: float = Field(default=0.5, gt=0, lt=1)  # of the draws, with a `clear_label`
    batch_norm: bool = False
    presence: bool = False  # the opacity finder also scores the slice as a whole
    start: Literal["shipped", "imagenet", "none"] = "none"
    frozen_blocks: int = Field(default=0, ge=0)
    augmentation: Augmentation = Augmentation()
    processed_copies: int = Field(default=0, ge=0, le=8)  # of each film, as viewers filter it
    balance: bool = True  # draw the classes evenly
    source_power: float = Field(default=0.5, ge=0, le=1)  # 0 draws sources equally, 1 by size
    source_weights: dict[str, PositiveFloat] = Field(default_factory=dict)  # on top of that
    draws: int | None = Field(default=None, ge=2)  # scans an epoch; by default as many as there are
    epochs: int = Field(default=10, ge=1)
    keep: Literal["best", "last"] = "best"  # which epoch; "best" by validation loss
    batch_size: int = Field(default=32, ge=1)
    optimizer: Literal["adamw", "sgd"] = "adamw"
    learning_rate: float = Field(default=1e-3, gt=0, allow_inf_nan=False)
    head_learning_rate: PositiveFloat | None = None  # Siamese heads, which start at random
    gradient_clip: PositiveFloat | None = None  # the greatest norm
    schedule: Literal["cosine", "constant"] = "cosine"
    weight_decay: float = Field(default=0, ge=0)
    label_smoothing: float = Field(default=0, ge=0, lt=1)
    teacher: str | None = None  # a model whose answers make up half of each target
    calibrate: bool = False  # afterwards, scale the scores to be as sure as `val` bears out
    steady_draws: int = Field(default=0, ge=0)  # Siamese: afterwards, films plain and processed
    class_weight: float = Field(default=0.5, ge=0)  # the Siamese paper's lambda
    members: dict[str, float] = Field(default_factory=dict)  # the reading: each model's weight
    inconclusive_share: float = Field(default=0.1, gt=0, lt=1)  # the reading: of `val`
    false_alarm_share: float = Field(default=0.02, gt=0, lt=1)  # and of its clear scans
    seed: int = Field(default=0, ge=0, lt=2**32)

    @field_validator("augmentation", mode="before")
    @classmethod
    def _by_name(cls, value: Any) -> Any:
        return AUGMENTATIONS.get(value, value) if isinstance(value, str) else value


def load_recipe(name: str, **overrides: Any) -> Recipe:
    """A preset, a bundled recipe or a TOML file, with the `overrides` that aren't None."""
    given = {key: value for key, value in overrides.items() if value is not None}
    if name in PRESETS:
        presets = {model: family.network.presets for model, family in FAMILIES.items()}
        tables = {model: own[name] for model, own in presets.items() if name in own}
        model = given.get("model", DEFAULT_MODEL)
        if model not in tables:
            raise CovidvizError(f"The {name} preset is for {', '.join(tables)}, not '{model}'.")
        values = {"model": model, **tables[model]}
    elif (bundled := RECIPES / f"{name}.toml").is_file():
        values = _read(bundled)
    elif Path(name).is_file():
        values = _read(Path(name))
    else:
        known = [*PRESETS, *sorted(path.stem for path in RECIPES.glob("*.toml"))]
        raise CovidvizError(
            f"There is no recipe '{name}'. Give a file or one of {', '.join(known)}."
        )
    input_changes = {key: given.pop(key) for key in ("view", "edge_threshold") if key in given}
    given["input"] = values.get("input", {}) | input_changes
    given["leave_out"] = [*values.get("leave_out", ()), *given.get("leave_out", ())]
    return Recipe.checked(values | given)


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise CovidvizError(f"{path} is not valid TOML: {error}") from None
