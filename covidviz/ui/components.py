"""Mounting our own JavaScript. It runs unsanitised, so users' text reaches it only as data."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import streamlit as st

if TYPE_CHECKING:
    from streamlit.components.v2.types import ComponentRenderer


def component(
    name: str, scripts: Sequence[Path], style: Path | None = None, html: str | None = None
) -> "ComponentRenderer":
    """Streamlit takes one module, so the scripts are joined without their imports of each other."""
    joined = "\n".join(path.read_text(encoding="utf-8") for path in scripts)
    return st.components.v2.component(
        f"covidviz_{name}",
        js=re.sub(r"(?m)^import [^;]+;", "", joined),
        css=style.read_text(encoding="utf-8") if style else None,
        html=html,
    )
