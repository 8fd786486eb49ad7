"""Choosing the earlier scan to compare with."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from covidviz.diagnosis.prior import check_comparable
from covidviz.errors import CovidvizError
from covidviz.exports.examination import Examination
from covidviz.scans.scan import Modality, Series
from covidviz.ui.case import Case
from covidviz.ui.diagnose.diagnoses import diagnosis_of, examination_of
from covidviz.ui.feedback import showing_errors, showing_progress
from covidviz.ui.gallery import choices
from covidviz.ui.uploads import drop_zone, self_closing_popover


def choose_prior(case: Case, current: Examination, names: Sequence[str]) -> None:
    """A popover in which to drop, pick or remove the prior."""
    workspace = case.workspaces[current.entry]
    state = workspace.key, workspace.prior and workspace.prior.key
    with self_closing_popover("Prior", ":material/compare:", state):
        files = drop_zone("An earlier film or study", "prior", show_label=True)
        files += drop_zone("Or its folder", "prior-folder", accept="directory", show_label=True)
        offered: list[tuple[str, Callable[[], Case]]] = [
            (name, partial(Case, [entry]))
            for name, entry in zip(names, case.entries, strict=True)
            if entry is not current.entry
        ]
        offered += choices().items()
        number = st.selectbox(
            "Or pick one",
            range(len(offered)),
            None,
            format_func=lambda number: offered[number][0],
            key=f"prior-{hash(state)}",
        )
        if files or number is not None:
            with showing_errors(), showing_progress():
                as_study = isinstance(current.entry, Series)
                make = partial(Case.of_files, files, as_study=as_study)
                workspace.prior = (make if files or number is None else offered[number][1])()
                st.rerun()
        if workspace.prior:
            remove = partial(setattr, workspace, "prior", None)
            st.button("Remove the prior", icon=":material/close:", on_click=remove)


def prior_of(case: Case, current: Examination, modality: Modality | None) -> Examination | None:
    """The one scan among those given as the prior that can be compared with this one."""
    if (given := case.workspaces[current.entry].prior) is None:
        return None
    fitting, errors = [], []
    for entry in given.entries:
        found = diagnosis_of(entry, modality)
        try:
            check_comparable(current.whole, found)
            fitting.append(examination_of(case, entry, found))
        except CovidvizError as error:
            errors.append(error)
        if len(fitting) > 1:
            raise CovidvizError(
                "The prior holds several scans. Bring only one, or open them all together with "
                "this scan and pick it under Prior."
            )
    if not fitting:
        raise errors[0] if errors else CovidvizError("There is no scan among the prior's files.")
    return fitting[0]
