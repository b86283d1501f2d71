"""Faults that are the input's and not the program's."""


class InputError(Exception):
    """Bad input. The message is one line that names the input and the cause."""
