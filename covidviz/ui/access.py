"""Who may use the app, and who may train, upload datasets or delete."""

import os
import tempfile
from pathlib import Path

import streamlit as st

from covidviz import settings

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def require_sign_in() -> None:
    """Where secrets.toml has an [auth] section, nothing shows before the visitor has signed in."""
    if (
        st.secrets.load_if_toml_exists()
        and "auth" in st.secrets
        and not st.user.get("is_logged_in")
    ):
        st.button("Sign in", type="primary", on_click=st.login)
        st.stop()


def may_manage() -> bool:
    """Those in COVIDVIZ_TRAINERS. Without that list, anyone on loopback and nobody off it."""
    listed = {x.strip().casefold() for x in os.environ.get("COVIDVIZ_TRAINERS", "").split(",")} - {
        ""
    }
    if not listed:
        return st.get_option("server.address") in _LOOPBACK
    return "*" in listed or str(st.user.get("email")).casefold() in listed


def for_visitor(message: str) -> str:
    """Only trainers are told where things lie on the server."""
    if may_manage():
        return message
    folders = [settings.home(), *settings.data_roots(), settings.app_folder()]
    folders += [Path(tempfile.gettempdir()), Path.home()]
    spellings = {str(x) for y in folders for x in (y.absolute(), y.resolve()) if x != x.parent}
    for spelling in sorted(spellings, key=len, reverse=True):
        message = message.replace(spelling, "…")
    return message
