"""The one error that users see."""


class ArcadeqError(Exception):
    """A fault that the user can mend. The command line prints its message and no traceback."""
