"""Who may use the app, and who may train, upload datasets or delete."""

import os

import streamlit as st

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
