"""The one error that a person is meant to read."""


class InputError(Exception):
    """Bad usage, settings or input. The message says what is wrong, where, and what to do; commands exit 2."""
