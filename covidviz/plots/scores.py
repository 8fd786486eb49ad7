"""Where scans fall among the training scans."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from covidviz.plots.style import chart, label_colours, label_markup
from covidviz.scans.scan import Floats


def embedding_map(
    points: Floats, labels: Sequence[str], marked: Mapping[str, Floats] = {}
) -> go.Figure:
    """Scans as points by label, and the `marked` ones as named stars."""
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
