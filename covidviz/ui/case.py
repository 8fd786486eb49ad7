"""The scans that one browser is looking at. They live in its session and nowhere else."""

import uuid
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import streamlit as st

from covidviz.scans.files import File
from covidviz.scans.loader import open_files
from covidviz.scans.scan import Entry, Scan
from covidviz.ui.memory import forget


@dataclass
class Workspace:
    """What the user has done to one scan or study. None of it carries over to another."""

    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    left_out: frozenset[int] = frozenset()
    prior: "Case | None" = None
    title: str | None = None  # of the report


@dataclass(eq=False)
class Case:
    """What was dropped or picked in one go. Purposes that start with "case" are its memory."""

    entries: list[Entry]
    notes: list[str] = field(default_factory=list)
    credit: str = ""
    names: Sequence[str] = ()  # of the files that were dropped
    regroupable: Sequence[File] = ()  # those files, if they may be read as a study or apart
    as_study: bool = False
    key: str = field(default_factory=lambda: uuid.uuid4().hex)  # gives each case its own widgets
    open_row: int | None = None
    shown: Scan | None = None  # the image on screen, which the Learn page can use
    workspaces: dict[Entry, Workspace] = field(default_factory=lambda: defaultdict(Workspace))

    @classmethod
    def of_files(cls, files: Sequence[File], *, as_study: bool = False) -> "Case":
        """From an upload. Only headers are read so far."""
        opened = open_files(files, as_study=as_study)
        regroupable = files if opened.could_be_study or as_study else ()
        return cls(opened.entries, opened.notes, "", [x.name for x in files], regroupable, as_study)


def current_case() -> Case | None:
    """What this browser has open, if anything."""
    return st.session_state.get("case")


def open_case(case: Case | None) -> None:
    """Open another case, or none, and free all that was kept of the last."""
    forget("case")
    st.session_state["case"] = case
