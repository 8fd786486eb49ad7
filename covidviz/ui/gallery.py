"""Scans to try: the phantom, which is always there, and the public examples."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import streamlit as st

from covidviz import settings
from covidviz.online import is_reachable
from covidviz.scans.examples import Example, examples
from covidviz.scans.framing import shrink
from covidviz.scans.loader import load_scan
from covidviz.scans.phantom import draw_phantom
from covidviz.scans.scan import Entry, Grey, LazyScan, Scan, middle_scan
from covidviz.ui.case import Case
from covidviz.ui.feedback import quiet, showing_errors

_PATCHES = 9
_THUMBNAIL_SIZE = 256


def _phantom(title: str) -> Case:
    phantom = draw_phantom(patches=0 if "clear" in title else _PATCHES)
    entry: Entry = LazyScan(title, phantom.xray if "X-ray" in title else phantom.ct_slice)
    if "study" in title:
        entry = phantom.ct_series()
    return Case([entry], credit="Drawn by code. It shows how the app works, not how well.")


def _example(example: Example) -> Case:
    scan = replace(load_scan(example.fetch()), name=example.title)
    credit = f"Source: {example.credit} (licence: {example.licence})."
    return Case([LazyScan(scan.name, lambda: scan)], credit=credit)


@st.cache_data(ttl=60, show_spinner=False)
def _is_online() -> bool:
    return is_reachable(examples()[0].url)


def usable_examples() -> list[Example]:
    """Those that are on this computer, or can be fetched now."""
    fetchable = settings.examples_folder() is None
    return [x for x in examples() if x.path.is_file() or (fetchable and _is_online())]


def choices() -> dict[str, Callable[[], Case]]:
    """By title, the way to open each example and phantom."""
    titles = ["X-ray, clear", "X-ray, ground glass", "CT, ground glass", "CT study"]
    phantoms = {f"Phantom {x}": partial(_phantom, f"Phantom {x}") for x in titles}
    return {**{x.title: partial(_example, x) for x in usable_examples()}, **phantoms}


def scan_choices() -> dict[str, Callable[[], Scan]]:
    """The same, as single images."""

    def load(make: Callable[[], Case]) -> Scan:
        return middle_scan(make().entries[0]).load()

    return {title: partial(load, make) for title, make in choices().items()}


def on_square(pixels: Grey) -> Grey:
    """A thumbnail in the picture's own proportions, on black."""
    small = shrink(pixels, _THUMBNAIL_SIZE)
    spare = [max(small.shape) - side for side in small.shape]
    return np.pad(small, [(gap // 2, gap - gap // 2) for gap in spare])


@st.cache_data(show_spinner=False)
def _thumbnail(title: str) -> Grey:
    return on_square(scan_choices()[title]().pixels)


def gallery() -> Case | None:
    """A grid of scans to pick from. Returns the one that was just picked."""
    offered = choices()
    listed = {example.title: example for example in examples()}
    if not listed.keys() <= offered.keys():
        why = "this computer is offline"
        if settings.examples_folder():
            why = "the offline folder in COVIDVIZ_EXAMPLES lacks them"
        st.info(
            f"Real examples are missing, as {why}. The synthetic phantom is always here.",
            icon=":material/cloud_off:",
        )
    picked, pictures = None, {}
    with st.container(horizontal=True, gap="small"):
        for title, make in offered.items():
            example = listed.get(title)
            with st.container(width=190, gap="xsmall"):
                if example is None or example.path.is_file():
                    pictures[title] = st.empty()
                if st.button(title, width="stretch"):
                    with showing_errors():
                        picked = make()
                quiet(f"{example.credit}; licence: {example.licence}" if example else "Synthetic")
    for title, slot in pictures.items() if picked is None else ():  # last, as they take longest
        with slot, showing_errors():
            st.image(_thumbnail(title), width="stretch")
    return picked
