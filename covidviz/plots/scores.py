"""Where scans fall: along a series, and among the training scans."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from covidviz.plots.style import GREY, ORANGE, TEAL, chart, label_colours, label_markup
from covidviz.scans.scan import Floats


def series_curve(
    scores: Sequence[float | None],
    shares: Sequence[float | None],
    band: Sequence[float],
    shown: int,
) -> go.Figure:
    """Slices without lung have no score, and leave a gap."""
    numbers = list(range(1, len(scores) + 1))
    curves = {"Score": (scores, TEAL), "Share of lung involved": (shares, ORANGE)}
    traces = [
        go.Scatter(
            x=numbers, y=values, name=name, mode="lines+markers", marker_size=4, line_color=colour
        )
        for name, (values, colour) in curves.items()
    ]
    figure = chart(traces, height=130)
    figure.add_hrect(*band, fillcolor=GREY, opacity=0.15, line_width=0)
    figure.add_vline(shown + 1, line_color=GREY, line_dash="dot")
    figure.update_xaxes(range=[0.5, len(scores) + 0.5], fixedrange=True)
    figure.update_yaxes(range=[-0.05, 1.05], tickformat=".0%", dtick=0.5, fixedrange=True)
    return figure.update_layout(hovermode="x unified", margin_t=20, margin_b=0)


def embedding_map(
    points: Floats, labels: Sequence[str], marked: Mapping[str, Floats] = {}
) -> go.Figure:
    names = np.array(labels)
    traces = [
        go.Scatter(
            x=points[names == label, 0],
            y=points[names == label, 1],
            name=label_markup(label),
            mode="markers",
            marker={"color": colour, "size": 6, "opacity": 0.55, "symbol": number},
            hoverinfo="name",
        )
        for number, (label, colour) in enumerate(label_colours(sorted({*labels})).items())
    ]
    traces += [
        go.Scatter(
            x=place[:1],
            y=place[1:],
            text=[name],
            mode="markers+text",
            textposition="top center",
            marker={
                "symbol": "star",
                "size": 20,
                "color": "#ffd21f",
                "line": {"width": 1.5, "color": "#222"},
            },
            showlegend=False,
            hoverinfo="text",
        )
        for name, place in marked.items()
    ]
    figure = chart(traces, height=380)
    return figure.update_xaxes(visible=False).update_yaxes(visible=False)
