"""Errors that users are meant to read."""


class CovidvizError(Exception):
    """A problem with the user's input. The message names the cause and is shown as it is."""


def explain(error: Exception) -> str:
    if isinstance(error, CovidvizError):
        return str(error)
    if isinstance(error, OSError):
        return f"A file could not be read or written: {error.strerror or error}."
    if isinstance(error, MemoryError) or "out of memory" in str(error).casefold():
        return "The device ran out of memory. Try a smaller batch size."
    return f"covidviz met an error of its own ({type(error).__name__})."
