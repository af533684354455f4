"""The current rows of each kind of RF2 file over all packages, with only the columns that are needed."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import polars as pl

from medgraft.base.errors import MedgraftError
from medgraft.base.progress import progress
from medgraft.terminology.rf2 import spec
from medgraft.terminology.rf2.packages import File
from medgraft.terminology.rf2.rows import UNRELEASED, current, read_versions
from medgraft.terminology.rf2.spec import Kind

_member, _characteristic = pl.col("referencedComponentId"), pl.col("characteristicTypeId")
_REPLACING = [spec.REPLACED_BY, spec.SAME_AS, spec.POSSIBLY_EQUIVALENT_TO]

# Each kind's columns, and which of its active rows matter. That test applies only after the latest row
# of each id is found, since a later row can undo an earlier one. The largest files come first.
_WANTED: dict[Kind, tuple[list[pl.Expr], pl.Expr]] = {
    Kind.DESCRIPTION: (
        [
            pl.col("conceptId", "typeId"),
            pl.col("languageCode").str.to_lowercase().cast(pl.Categorical),
            pl.col("term").str.strip_chars(),
        ],
        pl.col("term").fill_null("") != "",
    ),
    Kind.LANGUAGE: ([pl.col("refsetId"), _member], pl.col("acceptabilityId") == spec.PREFERRED),
    Kind.CONCEPT: ([(pl.col("definitionStatusId") != spec.DEFINED).alias("primitive")], pl.lit(True)),
    Kind.RELATIONSHIP: (
        [
            pl.col("sourceId").alias("child"),
            pl.col("destinationId").alias("parent"),
            (_characteristic == spec.INFERRED).alias("inferred"),
        ],
        (pl.col("typeId") == spec.IS_A)
        & ((_characteristic == spec.INFERRED) | (_characteristic == spec.STATED)),
    ),
    Kind.ASSOCIATION: ([_member, pl.col("targetComponentId")], pl.col("refsetId").is_in(_REPLACING)),
    Kind.DEPENDENCY: ([_member, pl.col("targetEffectiveTime")], pl.lit(True)),
    Kind.AXIOM: ([_member, pl.col("owlExpression")], pl.lit(True)),
}


def dashed(day: int) -> str:
    return f"{day // 10000:04}-{day // 100 % 100:02}-{day % 100:02}"


class Tables:
    """`tables[kind]` waits for that kind's rows: the active ones that matter, and all concepts."""

    def __init__(
        self, files: list[File], as_of: int | None, pool: ThreadPoolExecutor, advance: Callable[[int], object]
    ) -> None:
        self.as_of = as_of
        self.dates: list[int] = []
        """The latest effectiveTime of each kind read so far."""
        self.issued: list[pl.Series] = []
        """Concept and description ids of any date that an export could otherwise issue again."""
        self._files, self._advance = files, advance
        # Axioms are read only on demand, as a classified release does not need them.
        self._reading = {kind: pool.submit(self._read, kind) for kind in _WANTED if kind is not Kind.AXIOM}

    def __getitem__(self, kind: Kind) -> pl.DataFrame:
        return self._reading[kind].result() if kind in self._reading else self._read(kind)

    def _read(self, kind: Kind) -> pl.DataFrame:
        columns, matters = _WANTED[kind]
        columns = [*columns, matters.alias("matters")]
        parts = [read_versions(kind, None, columns, self._advance)]
        for file in (file for file in self._files if file.kind is kind):
            parts.append(read_versions(kind, file, columns, self._advance))
            if self.as_of and file.release_type == "snapshot" and (parts[-1]["time"] > self.as_of).any():
                raise MedgraftError(
                    f"{file} is a Snapshot from after {dashed(self.as_of)}, so it cannot show that date; "
                    "give a package with Full files."
                )
        versions = pl.concat(parts)
        if kind in (Kind.CONCEPT, Kind.DESCRIPTION):
            # Exports issue ids within a namespace, where the partition starts with 1.
            self.issued.append(versions["id"].filter(versions["id"] // 100 % 10 == 1))
        rows = current(versions, self.as_of)
        if latest := rows.select(pl.col("time").filter(pl.col("time") < UNRELEASED).max()).item():
            self.dates.append(latest)
        if kind is Kind.CONCEPT:
            return rows.drop("time", "matters").sort("id")
        return rows.drop("time", "active", "matters").filter(rows["active"] & rows["matters"])


@contextmanager
def reading_tables(files: list[File], as_of: int | None) -> Iterator[Tables]:
    """Read the kinds side by side: one file's unzipping and sorting then overlap another's parsing."""
    megabytes = sum(file.size >> 20 for file in files if file.kind is not Kind.AXIOM)
    threads = min(3, pl.thread_pool_size())  # three kinds of file are large
    with progress("Reading RF2", total=megabytes, unit="MB") as bar, ThreadPoolExecutor(threads) as pool:
        yield Tables(files, as_of, pool, lambda size: bar.update(min(size >> 20, bar.total - bar.n)))
        bar.update(bar.total - bar.n)
