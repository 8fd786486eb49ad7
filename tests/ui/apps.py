"""Driving the pages without a browser."""

from streamlit.testing.v1 import AppTest

from covidviz import settings


def start(page=None):
    app = AppTest.from_file(settings.app_folder() / "app.py", default_timeout=180).run()
    return checked(app.switch_page(f"pages/{page}.py").run() if page else app)


def checked(app):
    assert not app.exception
    return app


def html(app):
    return " ".join(element.proto.body for element in app.get("html"))


def drop(app, files):
    uploads = [(name, content, "application/octet-stream") for name, content in files.items()]
    return checked(app.file_uploader[0].set_value(uploads).run())


def widget(elements, label):
    return next(element for element in elements if element.label.startswith(label))


def switch(app, label, value):
    return checked(widget(app.segmented_control, label).set_value(value).run())
