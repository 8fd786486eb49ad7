"""One remembered value for each purpose, kept in this browser's session."""

from collections.abc import Callable
from typing import TypeVar

import streamlit as st

Value = TypeVar("Value")


def remembered(purpose: str, inputs: object, compute: Callable[[], Value]) -> Value:
    """Compute again only when `inputs` have changed."""
    key = f"remembered-{purpose}"
    if key not in st.session_state or st.session_state[key][0] != inputs:
        st.session_state[key] = inputs, compute()
    return st.session_state[key][1]
