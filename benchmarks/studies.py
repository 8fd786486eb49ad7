"""The shipped models on whole CT studies from other hospitals. Needs COVIDVIZ_DATA."""

from benchmarks.real_scans import whole_studies
from covidviz.diagnosis.diagnose import diagnose


def run() -> None:
    print("| Study | Reading | Lung | Opacity | Classifiers that find opacity |")
    for study in whole_studies():
        found = diagnose(study)
        assert found.reading and found.volumes, found.reason
        total = found.volumes.total
        finders = [name for name, x in found.answers.items() if x.label != x.clear_label]
        print(
            f"| {study.name} | {found.reading.finding} | {total.lung:,.0f} mL "
            f"| {total.opacity:,.0f} mL, {total.share:.1%} | {', '.join(finders)} |",
            flush=True,
        )
