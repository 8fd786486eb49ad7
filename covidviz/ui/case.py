"""The scans that one browser is looking at. They live in its session and nowhere else."""

import uuid
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

from covidviz.scans.scan import Entry, LazyScan, Scan

Value = TypeVar("Value")


@dataclass
class Case:
    entries: list[Entry]
    notes: list[str] = field(default_factory=list)
    credit: str = ""
    key: str = field(default_factory=lambda: uuid.uuid4().hex)  # gives each case its own widgets
    shown: Scan | None = None  # the image on screen, which the Learn page can use
    second: LazyScan | None = None  # dropped to compare with
    _loaded: tuple[LazyScan, Scan] | None = None
    _results: dict[Hashable, Any] = field(default_factory=dict)

    def load(self, lazy: LazyScan) -> Scan:
        """Only the last image is kept decoded."""
        if self._loaded is None or self._loaded[0] is not lazy:
            self._loaded = lazy, lazy.load()
        return self._loaded[1]

    def once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """No widget reruns a model on an unchanged scan."""
        if key not in self._results:
            self._results[key] = compute()
        return self._results[key]


def current_case() -> Case | None:
    return st.session_state.get("case")


def open_case(case: Case | None) -> None:
    st.session_state["case"] = case
