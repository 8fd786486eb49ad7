"""How a scan becomes a graph, and a graph an answer."""

from covidviz.ui.learn.steps import show_lesson
from covidviz.ui.navigation import ensure_navigation

ensure_navigation()
show_lesson()
