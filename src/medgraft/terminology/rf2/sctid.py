"""SNOMED CT identifiers: item, optional 7-digit namespace, 2-digit partition and Verhoeff check digit."""

import re
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_NAMESPACE_ITEM = 99_999_999


class Partition(IntEnum):
    CONCEPT = 0
    DESCRIPTION = 1
    RELATIONSHIP = 2


def _digit_rows(rows: str) -> NDArray[np.int64]:
    return np.array([list(map(int, row)) for row in rows.split()])


# Verhoeff's scheme: products in the dihedral group of order 10, after a shuffle that depends on the place.
_PRODUCT = _digit_rows(
    "0123456789 1234067895 2340178956 3401289567 4012395678 "
    "5987604321 6598710432 7659821043 8765932104 9876543210"
)
_SHUFFLE = _digit_rows(
    "0123456789 1576283094 5803796142 8916043527 9453126870 4286573901 2793806415 7046913258"
)
_INVERSE = np.argmin(_PRODUCT, axis=1)


def _with_check_digit(numbers: NDArray[np.int64]) -> NDArray[np.int64]:
    check, rest, place = np.zeros_like(numbers), numbers, 1
    while rest.any():
        check = np.where(rest > 0, _PRODUCT[check, _SHUFFLE[place % 8, rest % 10]], check)
        rest, place = rest // 10, place + 1
    checked: NDArray[np.int64] = numbers * 10 + _INVERSE[check]
    return checked


def make_sctids(items: ArrayLike, partition: Partition, namespace: str | None = None) -> NDArray[np.int64]:
    """The SCTIDs of these item numbers. Without a namespace, item numbers start at 100."""
    numbers = np.asarray(items, dtype=np.int64)
    if namespace is None:
        return _with_check_digit(numbers * 100 + partition)
    return _with_check_digit((numbers * 10**7 + int(namespace)) * 100 + 10 + partition)


def is_sctid(text: str, partition: Partition | None = None) -> bool:
    kind = "[012]" if partition is None else str(partition.value)
    shape = rf"([1-9][0-9]{{2,14}}0|[1-9][0-9]{{7,14}}1){kind}[0-9]"
    return bool(re.fullmatch(shape, text) and _with_check_digit(np.array([int(text[:-1])]))[0] == int(text))


def namespace_of(sctid: str) -> str | None:
    """The namespace of the extension that issued an id; None for SNOMED International's own."""
    return sctid[-10:-3] if len(sctid) > 10 and sctid[-3] == "1" else None
