"""Issuing ids that neither the release nor any earlier export has used."""

import hashlib
import re
import sqlite3
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path

import polars as pl
from platformdirs import user_data_path

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike, existing, open_text, reading
from medgraft.terminology.export.id_ranges import IdRange

FORMAT = 1
MAX_EARLIER_EXPORT_BYTES = 1 << 30


class Ledger:
    """Remembers what each id was issued for, so that it goes to nothing else, and to that again."""

    def __init__(self, database: sqlite3.Connection, path: Path, used: pl.Series, earlier: str) -> None:
        self._database, self._path, self._used, self._earlier = database, path, used, earlier

    def issue(self, allowed: IdRange, purposes: Sequence[str]) -> list[str]:
        """An id for each purpose, which is any text that identifies the thing."""
        whole_id = f"(?:^|[/#]){allowed.pattern}$"
        taken = set(self._used.str.extract(whole_id).cast(pl.Int64, strict=False).drop_nulls())
        mentions = re.findall(rf"(?<![\w.-]){allowed.pattern}\b", self._earlier)
        taken.update(int(number) for number in mentions if len(number) <= 18)

        own: dict[str, list[int]] = {}
        recorded, search = set(), re.compile(whole_id).search
        for id, digest in self._database.execute("SELECT id, purpose FROM issued ORDER BY rowid"):
            if (match := search(id)) and allowed.first <= (number := int(match[1])) <= allowed.last:
                if number not in taken and number not in recorded:
                    own.setdefault(digest, []).append(number)
                recorded.add(number)
        taken = {number for number in taken if allowed.first <= number <= allowed.last} | recorded

        digests = [hashlib.sha256(purpose.encode()).hexdigest() for purpose in purposes]
        known = [own[digest].pop(0) if own.get(digest) else None for digest in digests]
        # A gap may be an id that someone withdrew, so gaps are filled last.
        start = max(taken, default=allowed.first - 1) + 1
        candidates = chain(range(start, allowed.last + 1), range(allowed.first, start))
        fresh = list(islice((number for number in candidates if number not in taken), known.count(None)))
        if len(fresh) < known.count(None):
            raise MedgraftError(
                f"The range {allowed} has {len(fresh):,} free of the {known.count(None):,} ids needed, after "
                f"those in the release and in earlier exports ({self._path}); give a wider one."
            )
        unused = iter(fresh)
        ids = allowed.ids([next(unused) if number is None else number for number in known])
        self._database.executemany(
            "INSERT OR IGNORE INTO issued VALUES (?, ?)", zip(ids, digests, strict=True)
        )
        return ids


def ledger_path(path: PathLike | None) -> Path:
    return (
        Path(path).expanduser() if path else user_data_path("medgraft", appauthor=False) / "issued-ids.sqlite"
    )


@contextmanager
def open_ledger(path: Path, used: pl.Series, earlier: Sequence[PathLike]) -> Iterator[Ledger]:
    """Hold the ledger against other exports; what is issued is recorded only if all goes well."""
    mentioned = "\n".join(_text_of(existing(export)) for export in earlier)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as database, database:
            database.execute("BEGIN IMMEDIATE")
            if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
                raise MedgraftError(f"{path} was saved by a newer medgraft; upgrade medgraft to use it.")
            database.execute(f"PRAGMA user_version = {FORMAT}")
            database.execute("CREATE TABLE IF NOT EXISTS issued (id TEXT PRIMARY KEY, purpose TEXT NOT NULL)")
            yield Ledger(database, path, used, mentioned)
    except (sqlite3.Error, NotADirectoryError, FileExistsError, PermissionError) as error:
        raise MedgraftError(
            f"{path} cannot be used as the ledger of issued ids ({error}); give another file with --ledger."
        ) from None


def _text_of(export: Path) -> str:
    with reading(export):
        if export.suffix.lower() != ".zip":
            with open_text(export) as stream:
                text = stream.read(MAX_EARLIER_EXPORT_BYTES)
                if not stream.read(1):
                    return text
        else:
            with zipfile.ZipFile(export) as archive:
                if sum(entry.file_size for entry in archive.infolist()) <= MAX_EARLIER_EXPORT_BYTES:
                    return "\n".join(archive.read(name).decode("latin-1") for name in archive.namelist())
    raise MedgraftError(
        f"{export} is over the limit of 1 GB for an earlier export; give a release with --add."
    )
