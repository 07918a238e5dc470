"""The error that users see as one message, with no traceback."""


class InputError(Exception):
    """Something that the user gave is wrong. The message names the file, key or line, and the cause."""
