"""What the three kinds of review share."""

from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict

from medgraft.review.queue import Entry, Queue


class Strict(BaseModel):
    """A request body, in which a misspelt field is an error."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


Choice = TypeVar("Choice", bound=Strict)


class Flow(ABC, Generic[Choice]):
    choice: type[Choice]
    """The form of what a reviewer sends."""

    def __init__(self, queue: Queue) -> None:
        self.queue = queue

    @abstractmethod
    def about(self) -> dict[str, Any]:
        """What the page needs to know once."""

    @abstractmethod
    def _screen(self, entry: Entry) -> dict[str, Any]:
        """What the page shows of one item."""

    @abstractmethod
    def _decision(self, entry: Entry, choice: Choice) -> dict[str, Any]:
        """What to store, with a `status`. A choice that cannot stand is a `MedgraftError`."""

    def show(self, key: str) -> dict[str, Any]:
        entry = self.queue[key]
        earlier = None if entry.decision else self.queue.earlier(key)
        shared = {"key": key, "number": entry.number, "version": entry.version, "decision": entry.decision}
        return self._screen(entry) | shared | {"earlier": earlier, "progress": self.queue.progress()}

    def decide(self, key: str, seen: int, choice: Choice | None) -> dict[str, Any]:
        """Save a choice, unless the decision has changed since version `seen`. None opens the item again."""
        with self.queue.store.transaction():
            entry = self.queue[key]
            self.queue.decide(key, seen, None if choice is None else self._decision(entry, choice))
            return {"version": seen + 1, "row": self.queue.row(key), "progress": self.queue.progress()}
