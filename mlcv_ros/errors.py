"""The error that every interface turns into a one-line message."""


class InputError(ValueError):
    """A cloud, file, model or setting cannot be used. The message names the cause."""
