"""The parts of which the families make their presets. Each is a table of recipe fields."""

from typing import Any

Preset = dict[str, Any]

# A fixed number of draws keeps a run to minutes on two cores, however large the dataset.
QUICK: Preset = {"augmentation": "paper", "batch_size": 16}
# Close to the shipped models' recipes.
THOROUGH: Preset = {"augmentation": "full", "weight_decay": 0.05, "label_smoothing": 0.03}
# On the whole image at 224 x 224, so models trained this way learn the hospital.
PAPER: Preset = {"learning_rate": 0.001, "schedule": "constant", "keep": "last"}


def lung_view(size: int, **more: float) -> Preset:
    """The view of the shipped models. Training drops the setting that is for the other modality."""
    view = {"view": "lungs", "size": size, "behind_heart": True, "fixed_levels": True}
    return {"input": view | more}
