"""A one-page report to print: one HTML file that needs nothing else."""

from collections.abc import Mapping
from html import escape

from covidviz import DISCLAIMER, __version__
from covidviz.diagnosis.diagnose import Diagnosis
from covidviz.diagnosis.reading import BLIND_SPOTS, QUESTIONS
from covidviz.exports.wording import model_title, percent, reading_notes, track_record
from covidviz.models.checkpoints import find_checkpoint
from covidviz.models.families import FAMILIES, READING
from covidviz.plots.overlays import data_uri
from covidviz.plots.style import label_markup
from covidviz.scans.scan import MODALITY_NAMES, Grey

_STYLE = """
@page { size: A4; margin: 12mm; }
body { max-width: 186mm; margin: 0 auto; font: 9.5pt/1.35 system-ui, sans-serif; color: #16222c; }
h1 { margin: 4mm 0 0; font-size: 12pt; color: #0b6e78; }
h2 { margin: 4mm 0 1mm; font-size: 15pt; }
p { margin: 1.5mm 0; overflow-wrap: anywhere; }
section { display: grid; grid-template-columns: repeat(3, 1fr); gap: 2mm; margin: 3mm 0; }
figure { margin: 0; }
img { width: 100%; height: 52mm; object-fit: contain; background: #070b0f; }
figcaption, small { font-size: 8pt; color: #51606c; }
table { width: 100%; border-collapse: collapse; }
td, th { padding: 1mm 2mm 1mm 0; border-top: 1px solid #d9e0e6; text-align: left; }
"""


def report(diagnosis: Diagnosis, pictures: Mapping[str, Grey]) -> str:
    """`pictures` are by caption."""
    reading, modality = diagnosis.reading, diagnosis.modality
    if reading is None or modality is None:
        raise ValueError("Only a scan with a reading has a report.")
    figures = "".join(
        f'<figure><img src="{data_uri(pixels)}" alt="">'
        f"<figcaption>{escape(caption)}</figcaption></figure>"
        for caption, pixels in pictures.items()
    )
    rows = []
    for name, answer in diagnosis.answers.items():
        checkpoint = find_checkpoint(name, modality)
        shares = ", ".join(
            f"{label_markup(x)} {percent(p)}" for x, p in answer.probabilities.items()
        )
        remark = FAMILIES[checkpoint.card.spec.family].remark
        rows.append(
            f"<tr><td><b>{escape(model_title(name))}</b><br>"
            f"<small>weights {checkpoint.digest}</small></td>"
            f"<td><b>{label_markup(answer.label)}</b><br>{shares}</td>"
            f"<td><small>{track_record(checkpoint.card)} {remark}</small></td></tr>"
        )
    kind = MODALITY_NAMES[modality] + (", synthetic" if diagnosis.synthetic else "")
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><title>covidviz report</title><style>{_STYLE}</style>
<h1>covidviz report</h1>
<p>{escape(diagnosis.name)} ({kind})</p>
<h2>{QUESTIONS[modality]}: {reading.finding}</h2>
<p>Calibrated probability {percent(reading.score)}. {escape(" ".join(reading_notes(diagnosis)))}</p>
<section>{figures}</section>
<table><tr><th>Model</th><th>Answer</th><th>Track record</th></tr>{"".join(rows)}</table>
<p><b>Limits.</b> {BLIND_SPOTS} Heat maps show where a model looked, not where disease is.</p>
<p><b>{DISCLAIMER}</b></p>
<p><small>covidviz {__version__}, reading {find_checkpoint(READING, modality).digest}</small></p>
</html>"""
