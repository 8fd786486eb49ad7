"""From a dataset and a few choices to a queued run. The choices outlast a visit elsewhere."""

from pathlib import Path
from typing import Any

import streamlit as st

from covidviz.datasets.dataset import Dataset
from covidviz.diagnosis.inspection import detect_modality
from covidviz.exports.wording import model_title
from covidviz.jobs.holds import check_name_is_not_held, unused_name
from covidviz.jobs.requests import TrainingRequest
from covidviz.models.checkpoints import free_folder
from covidviz.models.families import CLASSIFIERS, FAMILIES
from covidviz.scans.scan import MODALITY_NAMES, Modality
from covidviz.training.devices import device_faults
from covidviz.training.recipe import AUGMENTATIONS, DEFAULT_MODEL, Recipe, load_recipe
from covidviz.ui.dataset_choice import chosen_columns
from covidviz.ui.feedback import showing_errors
from covidviz.ui.memory import remembered
from covidviz.ui.runs import start_run, starts
from covidviz.ui.train.devices import choose_device_for

_PRESETS = {
    "quick": "A fixed number of draws: a few minutes on two cores, and less if they have bfloat16.",
    "thorough": "Close to the shipped recipes. It can take hours on two cores, so prefer a GPU.",
    "paper": "The paper's own settings, on the whole image. Its time grows with the dataset: hours "
    "or days for a large network without a GPU.",
}
_STARTS = {"shipped": "Shipped", "imagenet": "Pretrained", "none": "None"}
_OFFLINE = {
    "imagenet": "so this run would fail. Choose other starting weights under Advanced",
    "shipped": "so it starts from the shipped model",
    "none": "so it starts from random ones, and will learn far less",
}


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
            **_kept("train-model"),
        )
        presets = [x for x in _PRESETS if x in FAMILIES[model].network.presets]
        preset = st.segmented_control(
            "Preset",
            presets,
            default=presets[0],
            required=True,
            format_func=str.title,
            **_kept(f"preset-{presets}"),
        )
        modality = st.segmented_control(
            "Kind of scan (detected)",
            list(MODALITY_NAMES),
            default=detected,
            required=True,
            format_func=MODALITY_NAMES.__getitem__,
            **_kept(f"modality-{path}"),
        )
        device = choose_device_for(model)
        suggested = unused_name(f"my-{model}")
        name = st.text_input(
            "Name", placeholder=suggested, **_kept(f"train-name-{starts().count}")
        ).strip()
    st.caption(_PRESETS[preset])
    for fault in device_faults(model):
        st.warning(fault, icon=":material/memory:")

    recipe, remarks = load_recipe(preset, model=model, modality=modality), st.container()
    with st.expander("Advanced"):
        advanced = _advanced(recipe, f"{preset}-{model}-{modality}")
    start = advanced.get("start", recipe.start)
    if "imagenet" in (start, recipe.start) and not _has_pretrained(model):
        remarks.warning(f"The pretrained weights can't be reached, {_OFFLINE[start]}.")

    changes = {"model": model, "modality": modality, **classes, **advanced}
    request = TrainingRequest(
        (path,), preset, changes, name or suggested, device, columns=chosen_columns(path)
    )
    st.code(request.command(), language="bash", wrap_lines=True)
    if st.button(
        "Start training",
        f"start-run-{starts().count}",
        type="primary",
        icon=":material/play_arrow:",
    ):
        with showing_errors():
            _start(request, modality)
            st.rerun()
    return modality


def _kept(key: str) -> dict[str, Any]:
    return {"key": key, "persist_state": "session"}


def _start(request: TrainingRequest, modality: Modality) -> None:
    job = request.job()
    free_folder(job.name, modality)
    check_name_is_not_held(job.name)
    start_run(job)


@st.cache_data(ttl=60, show_spinner=False)
def _has_pretrained(model: str) -> bool:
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
    offline = recipe.start == "imagenet" and not _has_pretrained(recipe.model)
    start = next(x for x in starts if x != "imagenet") if offline else recipe.start
    first, second, third = st.columns(3)
    chosen = {
        "epochs": first.number_input("Epochs", 1, 1000, recipe.epochs, **_kept(f"epochs-{key}")),
        "learning_rate": first.number_input(
            "Learning rate", 1e-6, 10.0, recipe.learning_rate, 1e-4, "%g", **_kept(f"rate-{key}")
        ),
        "batch_size": first.number_input(
            "Batch size", 1, 1024, recipe.batch_size, **_kept(f"batch-{key}")
        ),
        "start": second.selectbox(
            "Starting weights",
            starts,
            starts.index(start),
            format_func=_STARTS.__getitem__,
            help="Pretrained weights are downloaded once, and take up to 550 MB.",
            **_kept(f"start-{key}-{offline}"),
        ),
        "augmentation": second.selectbox(
            "Augmentation",
            list(AUGMENTATIONS),
            list(AUGMENTATIONS).index(preset["augmentation"]),
            **_kept(f"augment-{key}"),
        ),
        "seed": second.number_input("Seed", 0, 2**31, recipe.seed, **_kept(f"seed-{key}")),
        "class_weight": third.number_input(
            "Lambda, the weight of each class loss",
            0.0,
            10.0,
            recipe.class_weight,
            0.1,
            disabled=not family.network.has_embeddings,
            **_kept(f"lambda-{key}"),
        ),
        "edge_threshold": third.number_input(
            "Edge threshold",
            1,
            255,
            preset["edge_threshold"],
            disabled=not family.network.has_edge_threshold,
            **_kept(f"edge-{key}"),
        ),
        "view": "lungs"
        if third.toggle("Lung view", preset["view"] == "lungs", **_kept(f"view-{key}"))
        else "whole",
    }
    return {name: value for name, value in chosen.items() if value != preset[name]}
