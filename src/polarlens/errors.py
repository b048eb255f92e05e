class PolarlensError(Exception):
    """A fault that the user can mend. It is shown as its message, without a traceback."""
