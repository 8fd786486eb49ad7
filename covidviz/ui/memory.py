"""The one cache of a browser's session: one remembered value for each purpose."""

from collections.abc import Callable, Hashable
from typing import Any

import streamlit as st

_PREFIX = "remembered-"


def remembered[Value](purpose: str, inputs: object, compute: Callable[[], Value]) -> Value:
    """Compute again only when `inputs` have changed."""
    key = _PREFIX + purpose
    if key not in st.session_state or st.session_state[key][0] != inputs:
        st.session_state[key] = inputs, compute()
    return st.session_state[key][1]


def remembered_each[Value](purpose: str, inputs: Hashable, compute: Callable[[], Value]) -> Value:
    """Keep a value for all the `inputs` seen, until the purpose is forgotten."""
    values = each_remembered(purpose)
    if inputs not in values:
        values[inputs] = compute()
    return values[inputs]


def each_remembered(purpose: str) -> dict[Hashable, Any]:
    """What `remembered_each` holds. A thread, which has no session, can add to it."""
    return remembered(purpose, None, dict)


def forget(start: str) -> None:
    """Free the values of every purpose whose name has this start."""
    for key in list(st.session_state):
        if str(key).startswith(_PREFIX + start):
            del st.session_state[key]
