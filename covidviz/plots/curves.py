"""Training curves, and the usual pictures of a classifier's errors."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import numpy as np
import plotly.graph_objects as go
from sklearn.calibration import calibration_curve
from sklearn.metrics import precision_recall_curve, roc_curve

from covidviz.metrics.figures import Array, auc
from covidviz.models.cards import Figure
from covidviz.plots.style import GREY, SERIES, TEAL, chart, label_markup

Curves = Mapping[str, tuple[Any, Any]]
Scored = Mapping[str, tuple[Array, Array]]  # by name: which scans are positive, and their scores
_DASHES = ("solid", "dash", "dot", "dashdot")  # so that colour is never the only cue


def lines(series: Curves, x: str, y: str, *, markers: bool = False) -> go.Figure:
    """A line for each series, from its x and y values."""
    traces = [
        go.Scatter(
            x=xs,
            y=ys,
            name=escape(name),
            mode="lines+markers" if markers else "lines",
            line={"color": SERIES[number % len(SERIES)], "dash": _DASHES[number % len(_DASHES)]},
        )
        for number, (name, (xs, ys)) in enumerate(series.items())
    ]
    return chart(traces, x, y)


def bars(series: Curves, x: str) -> go.Figure:
    """Shares from 0 to 1, lying down so that long names fit."""
    traces = [
        go.Bar(
            y=[escape(str(label)) for label in names],
            x=values,
            name=escape(name),
            orientation="h",
            marker_color=SERIES[number % len(SERIES)],
            texttemplate="%{x:.0%}",
            textposition="outside",
            cliponaxis=False,
        )
        for number, (name, (names, values)) in enumerate(series.items())
    ]
    figure = chart(traces, x, height=100 + 34 * sum(len(names) for names, _ in series.values()))
    return figure.update_xaxes(range=[0, 1.09], tickformat=".0%").update_yaxes(autorange="reversed")


def training_curves(history: Sequence[Mapping[str, Mapping[str, float]]], ending: str) -> go.Figure:
    """Every figure whose name has this ending, in training and on validation."""
    names = [name for name in history[0]["train"] if name.endswith(ending)]
    epochs = list(range(1, len(history) + 1))
    traces = [
        go.Scatter(
            x=epochs,
            y=[epoch[split][name] for epoch in history],
            name=f"{name.removesuffix('_loss')}, {title}",
            mode="lines+markers",
            line={"color": colour, "dash": dash},
        )
        for name, colour in zip(names, SERIES, strict=False)
        for split, title, dash in (("train", "training", "solid"), ("val", "validation", "dot"))
    ]
    return chart(traces, "epoch", ending.strip("_"), height=290).update_xaxes(
        dtick=len(epochs) // 12 + 1
    )


def confusion_matrix(counts: Array, labels: Sequence[str]) -> go.Figure:
    """Counts by true and called class, shaded by their share of the row."""
    names = [label_markup(label) for label in labels]
    heat = go.Heatmap(
        z=counts / counts.sum(1, keepdims=True).clip(1),
        x=names,
        y=names,
        text=counts,
        texttemplate="%{text}",
        textfont={"color": "#16222c", "size": 14},
        colorscale=[[0, "#eef4f5"], [1, "#4fbac2"]],
        zmin=0,
        zmax=1,
        showscale=False,
        xgap=2,
        ygap=2,
        hovertemplate="%{y} called %{x}: %{z:.0%}<extra></extra>",
    )
    figure = chart([heat], "called", "truth")
    return figure.update_xaxes(type="category").update_yaxes(type="category", autorange="reversed")


def _with_diagonal(figure: go.Figure) -> go.Figure:
    return figure.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line={"color": GREY, "width": 1})


def _with_both_classes(scored: Scored) -> Scored:
    return {name: pair for name, pair in scored.items() if 0 < pair[0].sum() < len(pair[0])}


def roc_curves(scored: Scored, marks: Mapping[str, Mapping[str, Figure]] = {}) -> go.Figure:
    """`marks` holds, by name, the sensitivity and specificity at a threshold."""
    scored = _with_both_classes(scored)
    series = {f"{x} (AUC {auc(*pair):.2f})": roc_curve(*pair)[:2] for x, pair in scored.items()}
    figure = _with_diagonal(lines(series, "1 − specificity", "sensitivity"))
    for name, curve in zip(scored, figure.data, strict=True):
        if {"sensitivity", "specificity"} <= {*marks.get(name, ())}:
            up, across = marks[name]["sensitivity"], marks[name]["specificity"]
            figure.add_scatter(
                x=[1 - across.value],
                y=[up.value],
                name=escape(name),
                mode="markers",
                marker={"color": curve.line.color, "size": 10},
                error_x=_error_bar(*_reach(across)[::-1]),
                error_y=_error_bar(*_reach(up)),
                showlegend=False,
            )
    return figure


def _reach(figure: Figure) -> tuple[float, float]:
    """How far its interval goes down, and up."""
    if figure.low is None or figure.high is None:
        return 0, 0
    return figure.value - figure.low, figure.high - figure.value


def _error_bar(below: float, above: float) -> dict[str, Any]:
    return {"array": [above], "arrayminus": [below], "symmetric": False, "thickness": 1, "width": 2}


def precision_recall_curves(scored: Scored) -> go.Figure:
    """One for each model that has scans of both classes."""
    curves = {
        name: precision_recall_curve(*pair) for name, pair in _with_both_classes(scored).items()
    }
    figure = lines(
        {name: (curve[1], curve[0]) for name, curve in curves.items()}, "recall", "precision"
    )
    return figure.update_yaxes(range=[0, 1.02])


def calibration_plot(scored: Scored) -> go.Figure:
    """Each model's scores against how often they came true, in eight bins."""
    curves = {
        name: calibration_curve(positive, np.clip(scores, 0, 1), n_bins=8, strategy="uniform")
        for name, (positive, scores) in _with_both_classes(scored).items()
    }
    series = {name: (stated, actual) for name, (actual, stated) in curves.items()}
    return _with_diagonal(lines(series, "stated probability", "share that were so", markers=True))


def histogram(
    counts: Array, x: str, y: str, *, chosen_from: int = 0, height: int = 220
) -> go.Figure:
    """Counts of 0, 1, 2 and so on. Bars before `chosen_from` are grey."""
    parts = ((slice(0, chosen_from), GREY), (slice(chosen_from, None), TEAL))
    values = np.arange(len(counts))
    traces = [
        go.Bar(x=values[part], y=counts[part], marker_color=colour, name="")
        for part, colour in parts
    ]
    return chart(traces, x, y, height=height).update_layout(
        showlegend=False, barmode="overlay", bargap=0.05, margin_t=5
    )
