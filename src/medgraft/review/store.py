"""The SQLite file that keeps a review's decisions. It holds no note text, and note ids only as hashes."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from medgraft.base.errors import MedgraftError

FORMAT = 1
OPEN = "open"

_APPLICATION = int.from_bytes(b"mgrv")
_TABLES = (
    "inputs (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "typed (position INTEGER PRIMARY KEY, placement TEXT NOT NULL)",
    "decisions (flow, key, subject, version, status, decision, PRIMARY KEY (flow, key)) WITHOUT ROWID",
    "history (flow, key, version, decision, made DEFAULT CURRENT_TIMESTAMP)",
)


class ConflictError(MedgraftError):
    """The item was decided elsewhere after this client read it."""


class Store:
    """One connection, shared by the server's threads. Without a path, nothing is kept."""

    def __init__(self, path: Path | None) -> None:
        self.path, self._lock = path, threading.RLock()
        try:
            if path and not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch(mode=0o600)
            self._database = sqlite3.connect(path or "", 30, isolation_level=None, check_same_thread=False)
        except (OSError, sqlite3.Error):
            raise MedgraftError(f"{path} cannot be written; name another place for the review.") from None
        self._database.row_factory = sqlite3.Row
        self._database.create_function("casefold", 1, str.casefold, deterministic=True)
        try:
            self._prepare()
        except MedgraftError:
            self.close()
            raise

    def _prepare(self) -> None:
        # EXTRA also syncs the folder, so that an acknowledged decision outlasts a power cut.
        self.query("PRAGMA synchronous = EXTRA")
        with self.transaction():
            application, version = (
                self.query(f"PRAGMA {name}")[0][0] for name in ("application_id", "user_version")
            )
            if application != _APPLICATION and self.query("SELECT 1 FROM sqlite_master"):
                raise MedgraftError(f"{self.path} is not a medgraft review; name another file.")
            if version > FORMAT:
                raise MedgraftError(
                    f"{self.path} was saved by a newer medgraft; upgrade medgraft to open it."
                )
            for table in _TABLES:
                self.query(f"CREATE TABLE IF NOT EXISTS {table}")
            self.query("CREATE INDEX IF NOT EXISTS subjects ON decisions (flow, subject)")
            self.query(f"PRAGMA application_id = {_APPLICATION}")
            self.query(f"PRAGMA user_version = {FORMAT}")

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def query(self, statement: str, *values: object) -> list[sqlite3.Row]:
        try:
            with self._lock:
                return self._database.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise MedgraftError(
                f"{self.path} cannot be used as a review ({error}); check the file and the space on its disk."
            ) from None

    @contextmanager
    def transaction(self, *, immediate: bool = True) -> Iterator[None]:
        """All or nothing. An immediate one also holds off other servers that have the file open."""
        with self._lock:
            self.query("BEGIN IMMEDIATE" if immediate else "BEGIN")
            try:
                yield
                self.query("COMMIT")
            except BaseException:
                self._database.rollback()
                raise

    def decide(self, flow: str, key: str, subject: str, seen: int, decision: dict[str, Any] | None) -> None:
        """Within a transaction, replace version `seen` of a decision. None opens the item again."""
        rows = self.query("SELECT version FROM decisions WHERE flow = ? AND key = ?", flow, key)
        if seen != (rows[0][0] if rows else 0):
            raise ConflictError("This was changed in another tab, so your change was not saved.")
        status, body = decision["status"] if decision else OPEN, json.dumps(decision)
        self.query(
            "REPLACE INTO decisions VALUES (?, ?, ?, ?, ?, ?)", flow, key, subject, seen + 1, status, body
        )
        self.query(
            "INSERT INTO history (flow, key, version, decision) VALUES (?, ?, ?, ?)",
            flow,
            key,
            seen + 1,
            body,
        )
