"""The ids that a user allows an export to issue: a numbered range, or an SCTID namespace."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from medgraft.base.errors import MedgraftError
from medgraft.terminology.iris import compact
from medgraft.terminology.rf2.sctid import MAX_NAMESPACE_ITEM, Partition, make_sctids

_RANGE = re.compile(
    r"(?P<prefix>\S*?)(?P<first>[0-9]{1,18})\s*(?:\.\.\.?|[-–]| to )\s*(?P=prefix)?(?P<last>[0-9]{1,18})"
)


@dataclass(frozen=True)
class IdRange:
    """Ids such as HP:9000001 to HP:9000999."""

    first: int
    last: int
    prefix: str = ""
    digits: int = 1

    def __str__(self) -> str:
        return " to ".join(self.ids([self.first, self.last]))

    @property
    def pattern(self) -> str:
        """Captures the number of any id that could be taken for one of these: HP:01, hp_1 or an IRI."""
        stem = re.split(r"[/#]", self.prefix)[-1]
        return "(?i:" + "[:_]".join(map(re.escape, re.split("[:_]", stem))) + ")([0-9]+)"

    def ids(self, numbers: Sequence[int]) -> list[str]:
        return [f"{self.prefix}{number:0{self.digits}}" for number in numbers]


@dataclass(frozen=True)
class SctidRange(IdRange):
    """The SCTIDs of one namespace and partition, by their item numbers."""

    namespace: str = ""
    partition: Partition = Partition.CONCEPT

    @property
    def pattern(self) -> str:
        return f"([0-9]+){self.namespace}1{self.partition.value}[0-9]"

    def ids(self, numbers: Sequence[int]) -> list[str]:
        return [str(sctid) for sctid in make_sctids(numbers, self.partition, self.namespace)]


def parse_range(ids: str | None, namespace: str | None) -> IdRange:
    """What `--ids` and `--namespace` allow."""
    if not ids and not namespace:
        raise MedgraftError(
            "New concepts need ids; give a range such as --ids HP:9000001-HP:9000999, "
            "or for SNOMED CT your --namespace."
        )
    match = _RANGE.fullmatch((ids or f"1-{MAX_NAMESPACE_ITEM}").strip())
    if not match or int(match["first"]) > int(match["last"]):
        raise MedgraftError(
            f"'{ids}' is not a range of ids; write the first and the last, as HP:9000001-HP:9000999."
        )
    first, last = int(match["first"]), int(match["last"])
    if not namespace:
        # An IRI means the same as the id that the release's reader would shorten it to.
        start = pl.select(compact(pl.lit(match["prefix"] + match["first"]))).item()
        return IdRange(first, last, start.removesuffix(match["first"]), len(match["first"]))
    if not re.fullmatch("[0-9]{7}", namespace):
        raise MedgraftError(f"'{namespace}' is not a SNOMED CT namespace; give its 7 digits.")
    if match["prefix"] or first < 1 or last > MAX_NAMESPACE_ITEM:
        raise MedgraftError(
            f"With --namespace, --ids gives item numbers within 1-{MAX_NAMESPACE_ITEM}, not '{ids}'."
        )
    return SctidRange(first, last, namespace=namespace)
