"""The exception for errors that are reported to the user."""


class PolarlensError(Exception):
    """An error that the user can fix. It is shown as its message, without a traceback."""
