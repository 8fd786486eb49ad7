"""Step 9: why 95% isn't enough."""

from dataclasses import asdict

import streamlit as st

from covidviz.lessons.prevalence import PATIENTS, Crowd, ErrorRates, crowd, measured_rates
from covidviz.models.checkpoints import find_checkpoint
from covidviz.models.families import READING
from covidviz.scans.scan import MODALITY_NAMES

_PREVALENCES = (0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)
_SPLITS = {"test": "on test scans", "external": "in other hospitals"}


def _tests() -> dict[str, ErrorRates]:
    measured = {
        f"Our {name} reading, {where}": rates
        for modality, name in MODALITY_NAMES.items()
        for split, where in _SPLITS.items()
        if (rates := measured_rates(find_checkpoint(READING, modality).card, split))
    }
    return measured | {"An imaginary test that is right 95% of the time": ErrorRates(0.05, 0.05)}


def why_95_is_not_enough() -> None:
    """A thousand patients, sorted by a chosen test at a chosen prevalence."""
    st.write(
        "A model is tested on scans of which many are ill. In a screening few are, so the false "
        "alarms can outnumber the true ones. **Guess, then move the slider.**"
    )
    left, right = st.columns([6, 5], gap="large")
    with right:
        tests = _tests()
        rates = tests[
            st.selectbox("The test", list(tests), key="learn-test", persist_state="session")
        ]
        prevalence = st.select_slider(
            "Prevalence: how many have an opacity",
            _PREVALENCES,
            0.02,
            format_func=lambda share: f"{100 * share:g}%",
            key="learn-prevalence",
            persist_state="session",
        )
        people = crowd(rates, prevalence)
        st.html(_table(people))
        with st.container(horizontal=True):
            for title, ill, called in (
                ("Called present, and truly ill", people.found, people.called_present),
                ("Called absent, yet ill", people.missed, people.called_absent),
            ):
                if called:
                    st.metric(f"{title}: {ill} of {called}", f"{ill / called:.1%}")
    with left:
        patients = "".join(f'<i class="patient {x}"></i>' * n for x, n in asdict(people).items())
        label = f"{PATIENTS:,} patients, as the table counts them"
        st.html(f'<div class="crowd" role="img" aria-label="{label}">{patients}</div>')
    if rates.scans:
        st.caption(
            f"Measured on {rates.scans:,} scans: {rates.false_alarms:.1%} of the clear were called "
            f"present, {rates.misses:.1%} of the others absent, and {rates.inconclusive:.1%} of "
            "all inconclusive. The grid takes that last share to hold for ill and well alike. On "
            "other patients the rates will differ."
        )


def _table(people: Crowd) -> str:
    def cell(group: str) -> str:
        return f'<td><i class="patient {group}"></i>{getattr(people, group)}</td>'

    return f"""
<table class="tally">
  <tr><th>Called</th><th>{people.ill} ill</th><th>{PATIENTS - people.ill} well</th></tr>
  <tr><th>present</th>{cell("found")}{cell("false_alarms")}</tr>
  <tr><th>inconclusive</th>{cell("ill_unsure")}{cell("well_unsure")}</tr>
  <tr><th>absent</th>{cell("missed")}{cell("cleared")}</tr>
</table>"""
