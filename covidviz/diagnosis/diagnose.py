"""From a scan or a series to its diagnosis. The pages and the command line both call this."""

from collections.abc import Sequence
from dataclasses import replace

from covidviz.diagnosis.answers import ask
from covidviz.diagnosis.inspection import inspect
from covidviz.diagnosis.result import Diagnosis, diagnose_inspected
from covidviz.diagnosis.study import diagnose_study
from covidviz.diagnosis.study_answers import with_study_answer
from covidviz.diagnosis.study_slices import Watcher
from covidviz.errors import CovidvizError
from covidviz.models.checkpoints import Checkpoint
from covidviz.scans.scan import Entry, LazyScan, Modality, Scan, Series


def diagnose(
    entry: Entry | Scan,
    *,
    modality: Modality | None = None,
    models: Sequence[str] | None = None,
    watcher: Watcher | None = None,
) -> Diagnosis:
    """Bad input never raises: it gives the status "error" or "refused", with a reason.

    `models` names whose answers to give, by default the shipped ones'. They never change the
    reading.
    """
    try:
        if isinstance(entry, Series):
            return diagnose_study(entry, modality, models, watcher or Watcher())
        scan = entry.load() if isinstance(entry, LazyScan) else entry
        inspection = inspect(scan, modality)
        if inspection.refusal:
            return Diagnosis(entry.name, "refused", inspection.refusal, inspection=inspection)
        found = diagnose_inspected(entry.name, inspection, models)
        return replace(found, notes=scan.notes + found.notes)
    except CovidvizError as error:
        return Diagnosis(entry.name, "error", str(error))


def with_answers(diagnosis: Diagnosis, checkpoint: Checkpoint) -> Diagnosis:
    """The same diagnosis with one more model's answers. The reading stays as it is."""
    if diagnosis.inspection is None:
        return with_study_answer(diagnosis, checkpoint)
    if diagnosis.reading is None:
        return diagnosis
    answer = ask(checkpoint, diagnosis.inspection)
    return replace(diagnosis, answers=diagnosis.answers | {checkpoint.name: answer})
