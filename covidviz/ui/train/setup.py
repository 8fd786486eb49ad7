"""From a dataset and a few choices to a queued run."""

from pathlib import Path
from typing import Any

import streamlit as st

from covidviz.datasets.dataset import Dataset
from covidviz.diagnosis.inspection import detect_modality
from covidviz.errors import CovidvizError
from covidviz.exports.wording import model_title
from covidviz.jobs.requests import TrainingRequest, unused_name
from covidviz.jobs.runs import Run, all_runs
from covidviz.jobs.worker import launch
from covidviz.models.checkpoints import free_folder
from covidviz.models.families import CLASSIFIERS, FAMILIES
from covidviz.scans.scan import MODALITY_NAMES, Modality
from covidviz.training.devices import choose_device, describe_device
from covidviz.training.recipe import AUGMENTATIONS, DEFAULT_MODEL, Recipe, load_recipe
from covidviz.ui.dataset_choice import chosen_columns
from covidviz.ui.feedback import showing_errors
from covidviz.ui.memory import remembered

_PRESETS = {
    "quick": "A minute or two on two cores.",
    "thorough": "Minutes on a GPU, up to an hour on two cores.",
    "paper": "The paper's own settings, on the whole image. VGG16 takes hours without a GPU.",
}
_STARTS = {"shipped": "Shipped", "imagenet": "Pretrained", "none": "None"}


def show_setup(dataset: Dataset, path: Path, classes: dict[str, Any]) -> Modality:
    """`classes` holds what to leave out and merge. Returns the modality that is chosen."""
    detected = remembered("modality", dataset, lambda: detect_modality(dataset.readable))
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        model = st.selectbox(
            "Model",
            CLASSIFIERS,
            CLASSIFIERS.index(DEFAULT_MODEL),
            format_func=model_title,
            width=220,
        )
        presets = [x for x in _PRESETS if x in FAMILIES[model].network.presets]
        preset = st.segmented_control(
            "Preset", presets, default="quick", required=True, format_func=str.title
        )
        modality = st.segmented_control(
            "Kind of scan (detected)",
            list(MODALITY_NAMES),
            default=detected,
            required=True,
            format_func=MODALITY_NAMES.__getitem__,
            key=f"modality-{path}",
        )
        name = st.text_input("Name", placeholder=(suggested := unused_name(f"my-{model}")))
    st.caption(
        f"{_PRESETS[preset]} It will run on: **{describe_device(choose_device('auto', model))}**."
    )

    changes = {"model": model, "modality": modality, **classes}
    with st.expander("Advanced"):
        changes |= _advanced(
            load_recipe(preset, model=model, modality=modality), f"{preset}-{model}-{modality}"
        )
    request = TrainingRequest(
        (path,), preset, changes, name.strip() or suggested, columns=chosen_columns(path)
    )
    st.code(request.command(), language="bash", wrap_lines=True)
    if st.button("Start training", type="primary", icon=":material/play_arrow:"):
        with showing_errors():
            _start(request, modality)
            st.rerun()
    return modality


def _start(request: TrainingRequest, modality: Modality) -> None:
    job = request.job()
    free_folder(job.name, modality)
    if any(run.job.name == job.name and run.is_active for run in all_runs()):
        raise CovidvizError(f"A run named '{job.name}' is under way. Choose another name.")
    run = Run.create(job)
    launch(run)
    st.session_state["show-run"] = run.folder.name


@st.cache_data(ttl=60, show_spinner=False)
def _has_imagenet(model: str) -> bool:
    weights = FAMILIES[model].network.pretrained
    return weights is not None and weights.is_within_reach()


def _advanced(recipe: Recipe, key: str) -> dict[str, Any]:
    """The settings that differ from the preset's."""
    family = FAMILIES[recipe.model]
    preset = {
        **recipe.model_dump(),
        **recipe.input.model_dump(),
        "augmentation": next(
            x for x, limits in AUGMENTATIONS.items() if limits == recipe.augmentation
        ),
    }
    offered = {
        "shipped": recipe.modality in family.ships_for,
        "imagenet": family.network.pretrained,
    }
    starts = [x for x in _STARTS if offered.get(x, True)]
    offline = recipe.start == "imagenet" and not _has_imagenet(recipe.model)
    first, second, third = st.columns(3)
    chosen = {
        "epochs": first.number_input("Epochs", 1, 1000, recipe.epochs, key=f"epochs-{key}"),
        "learning_rate": first.number_input(
            "Learning rate", 1e-6, 10.0, recipe.learning_rate, 1e-4, "%g", key=f"rate-{key}"
        ),
        "batch_size": first.number_input(
            "Batch size", 1, 1024, recipe.batch_size, key=f"batch-{key}"
        ),
        "start": second.selectbox(
            "Starting weights",
            starts,
            starts.index("shipped" if offline and "shipped" in starts else recipe.start),
            format_func=_STARTS.__getitem__,
            key=f"start-{key}",
            help="Pretrained weights are downloaded once. Offline, the shipped ones are chosen.",
        ),
        "augmentation": second.selectbox(
            "Augmentation",
            list(AUGMENTATIONS),
            list(AUGMENTATIONS).index(preset["augmentation"]),
            key=f"augment-{key}",
        ),
        "seed": second.number_input("Seed", 0, 2**31, recipe.seed, key=f"seed-{key}"),
        "class_weight": third.number_input(
            "Lambda, the weight of each class loss",
            0.0,
            10.0,
            recipe.class_weight,
            0.1,
            disabled=not family.network.has_embeddings,
            key=f"lambda-{key}",
        ),
        "edge_threshold": third.number_input(
            "Edge threshold",
            1,
            255,
            preset["edge_threshold"],
            disabled=not family.network.has_edge_threshold,
            key=f"edge-{key}",
        ),
        "view": "lungs"
        if third.toggle("Lung view", preset["view"] == "lungs", key=f"view-{key}")
        else "whole",
    }
    return {name: value for name, value in chosen.items() if value != preset[name]}
