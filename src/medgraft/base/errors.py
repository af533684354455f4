"""The one error type for mistakes that a user can put right."""


class MedgraftError(Exception):
    """One sentence that names the file, the place and the remedy. It never quotes note text."""


def count(number: int, noun: str) -> str:
    """A number and its noun for a message: "1 row", "1,200 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
