"""The errors that a user can put right."""

from collections.abc import Collection


class InputError(ValueError):
    """A bad file, flag or value. Commands print the message alone and exit non-zero."""


def require(holds: bool, field: str, value: object, expected: str) -> None:
    """Raises an error that names `field` unless its check `holds`."""
    if not holds:
        raise InputError(f"{field} must be {expected}, not {value!r}")


def require_one_of(field: str, value: object, choices: Collection[str]) -> None:
    require(value in choices, field, value, "one of " + ", ".join(choices))
