"""The items of one flow, joined to their decisions.

Items are read from the results at every start, into nameless temporary tables. So a rerun shows its new
results and cannot touch a decision, and no copy of a note outlasts the server.
"""

import hashlib
import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from medgraft.base.errors import MedgraftError
from medgraft.review.store import OPEN, Store

Order = Literal["doubtful", "sure", "input", "shuffled"]
_ORDERS = {"doubtful": "doubt DESC, number", "sure": "doubt, number", "input": "number", "shuffled": "i.key"}


class UnknownItemError(MedgraftError):
    pass


@dataclass(frozen=True, slots=True, repr=False)
class Item:
    """A decision belongs to a `subject`, such as a note's id, for as long as its `text` stays the same."""

    subject: str
    text: str
    summary: dict[str, Any]
    """What its row in the queue shows."""
    body: dict[str, Any]
    doubt: float = 0.0
    tags: tuple[str, ...] = ()
    patient: str = ""
    label: str = ""
    """What a search looks at besides the subject, the patient and the text."""


@dataclass(frozen=True, slots=True, repr=False)
class Entry:
    key: str
    number: int
    text: str
    body: dict[str, Any]
    version: int
    decision: dict[str, Any] | None


class Queue:
    def __init__(self, store: Store, flow: Literal["concepts", "notes", "deid"]) -> None:
        self.store, self.flow = store, flow
        self.tags: Counter[str] = Counter()
        self._seen: Counter[str] = Counter()
        self._size = 0
        # Texts lie apart, so that sorting and counting read only small rows.
        columns = "number INTEGER PRIMARY KEY, key UNIQUE, subject, patient, doubt, tags, summary, names"
        store.query(f"CREATE TEMP TABLE {flow} ({columns})")
        store.query(f"CREATE TEMP TABLE {flow}_texts (number INTEGER PRIMARY KEY, text, body)")
        store.query(f"CREATE INDEX {flow}_patients ON {flow} (patient)")
        store.query(f"CREATE INDEX {flow}_doubts ON {flow} (doubt DESC, number)")
        self._joined = f"{flow} i LEFT JOIN decisions d ON d.flow = '{flow}' AND d.key = i.key"
        self._entries = (
            f"SELECT i.key, number, text, body, version, decision FROM {self._joined} "
            f"JOIN {flow}_texts USING (number)"
        )

    def __len__(self) -> int:
        return self._size

    def add(self, items: Iterable[Item]) -> list[str]:
        """Append items, and give their keys."""
        with self.store.transaction(immediate=False):
            return [self._add(item) for item in items]

    def _add(self, item: Item) -> str:
        content = _digest(f"{len(item.subject)} {item.subject}{item.text}")
        self._seen[content] += 1
        self._size += 1
        self.tags.update(item.tags)
        key = f"{content}-{self._seen[content]}"
        self.store.query(
            f"INSERT INTO {self.flow} VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            *(self._size, key, _digest(item.subject), _storable(item.patient), item.doubt),
            f" {' '.join(item.tags)} ",
            json.dumps(item.summary),
            _storable(f"{item.subject}\n{item.patient}\n{item.label}").casefold(),
        )
        text, body = _storable(item.text), json.dumps(item.body)
        self.store.query(f"INSERT INTO {self.flow}_texts VALUES (?, ?, ?)", self._size, text, body)
        return key

    def page(
        self, *, status: str, tag: str, search: str, order: Order, after: int, limit: int
    ) -> dict[str, Any]:
        """Some of the rows that pass the filters, and how many do. `status` may also be `all` or `done`.

        Only those after item number `after` count. An offset would skip rows once another tab decided some.
        """
        tests, values = ["1"], []
        if status != "all":
            tests.append(f"coalesce(status, '{OPEN}') {'!=' if status == 'done' else '='} ?")
            values.append(OPEN if status == "done" else status)
        if tag:
            tests.append("instr(tags, ?)")
            values.append(f" {tag} ")
        if search := _storable(search.strip()):
            # LIKE is the quicker, but ignores the case of ASCII letters only.
            test, sought = (
                ("text LIKE ? ESCAPE '!'", f"%{search.translate(_LITERAL)}%")
                if search.isascii()
                else ("instr(casefold(text), ?)", search.casefold())
            )
            texts = f"SELECT 1 FROM {self.flow}_texts t WHERE t.number = i.number AND {test}"
            tests.append(f"(instr(names, ?) OR EXISTS ({texts}))")
            values += [search.casefold(), sought]
        # The filters run once, as a search of every text is the slowest thing here.
        passing = f"SELECT number FROM {self._joined} WHERE {' AND '.join(tests)}"
        query = f"{passing} OR +number = ? ORDER BY {_ORDERS[order]}"
        passed = [row[0] for row in self.store.query(query, *values, after)]
        rest = passed[passed.index(after) + 1 :] if after in passed else passed
        numbers = rest[:limit]
        rows = self._rows("number IN (SELECT value FROM json_each(?))", json.dumps(numbers))
        by_number = {row["number"]: row for row in rows}
        return {"matching": len(rest), "rows": [by_number[number] for number in numbers]}

    def row(self, key: str) -> dict[str, Any]:
        return self._rows("i.key = ?", key)[0]

    def _rows(self, test: str, value: str) -> list[dict[str, Any]]:
        rows = self.store.query(
            f"SELECT i.key, number, summary, decision FROM {self._joined} WHERE {test}", value
        )
        return [
            {"key": key, "number": number, "decision": json.loads(decision or "null"), **json.loads(summary)}
            for key, number, summary, decision in rows
        ]

    def progress(self) -> dict[str, int]:
        """How many items there are in `all`, and with each status."""
        counts = dict[str, int](
            map(tuple, self.store.query(f"SELECT status, count(*) {self._decided} GROUP BY status"))
        )
        return counts | {"all": self._size, OPEN: self._size - sum(counts.values())}

    @property
    def _decided(self) -> str:
        # A cross join makes SQLite start from the decisions, which are the fewer.
        tests = f"d.flow = '{self.flow}' AND i.key = d.key AND status != '{OPEN}'"
        return f"FROM decisions d CROSS JOIN {self.flow} i WHERE {tests}"

    def strays(self) -> int:
        """The number of decisions about items that are missing from these inputs, or have changed."""
        query = f"SELECT count(*) FROM decisions WHERE flow = ? AND status != '{OPEN}'"
        return int(self.store.query(query, self.flow)[0][0]) - self._size + self.progress()[OPEN]

    def __getitem__(self, key: str) -> Entry:
        rows = self.store.query(f"{self._entries} WHERE i.key = ?", _storable(key))
        if not rows:
            raise UnknownItemError("This item is not in the review; reload the page.")
        return _entry(rows[0])

    def __iter__(self) -> Iterator[Entry]:
        for start in range(0, self._size, 1000):
            query = f"{self._entries} WHERE number > ? ORDER BY number LIMIT 1000"
            yield from map(_entry, self.store.query(query, start))

    def decisions(self) -> dict[str, dict[str, Any]]:
        """By key, in the input's order."""
        rows = self.store.query(f"SELECT i.key, decision {self._decided} ORDER BY number")
        return {key: json.loads(decision) for key, decision in rows}

    def reviewed(self) -> Iterator[tuple[Entry, dict[str, Any]]]:
        return ((self[key], decision) for key, decision in self.decisions().items())

    def of_patient(self, patient: str, near: int) -> list[Entry]:
        """At most 200, as an export can file thousands of notes under one stand-in id."""
        nearest = f"SELECT number FROM {self.flow} WHERE patient = ? ORDER BY abs(number - ?) LIMIT 200"
        query = f"{self._entries} WHERE number IN ({nearest}) ORDER BY number"
        return [_entry(row) for row in self.store.query(query, _storable(patient), near)]

    def earlier(self, key: str) -> dict[str, Any] | None:
        """A decision about the same subject when it had another text."""
        rows = self.store.query(
            f"SELECT decision FROM {self.flow} i JOIN decisions d ON d.flow = ? AND d.subject = i.subject "
            f"WHERE i.key = ? AND status != '{OPEN}' AND d.key NOT IN (SELECT key FROM {self.flow})",
            *(self.flow, key),
        )
        return json.loads(rows[0][0]) if rows else None

    def decide(self, key: str, seen: int, decision: dict[str, Any] | None) -> None:
        subject = self.store.query(f"SELECT subject FROM {self.flow} WHERE key = ?", key)[0][0]
        self.store.decide(self.flow, key, subject, seen, decision)


_LITERAL = str.maketrans({sign: f"!{sign}" for sign in "!%_"})


def _entry(row: sqlite3.Row) -> Entry:
    key, number, text, body, version, decision = row
    return Entry(key, number, text, json.loads(body), version or 0, json.loads(decision or "null"))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:24]


def _storable(text: str) -> str:
    """SQLite takes no half of a surrogate pair. One sign stands in for it, so that offsets hold."""
    return text.encode(errors="replace").decode()
