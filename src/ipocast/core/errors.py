"""The errors that a user can mend."""


class InputError(ValueError):
    """Bad input. Commands print the message, which names the cause, and exit 2."""


class RefusedError(Exception):
    """A sound request that the evidence does not support. Commands exit 1."""
