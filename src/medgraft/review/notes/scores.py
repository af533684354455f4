"""Confirming and correcting the scores of notes."""

from pathlib import Path
from typing import Any

from medgraft.base.errors import MedgraftError
from medgraft.base.progress import progress
from medgraft.notes import Note
from medgraft.review.flow import Flow, Strict
from medgraft.review.inputs import Inputs
from medgraft.review.models import Models
from medgraft.review.notes import scored
from medgraft.review.notes.pairing import WatchedNotes, visit_line
from medgraft.review.queue import Entry, Item, Queue
from medgraft.review.store import Store
from medgraft.severity.results import TARGETS, Label
from medgraft.severity.scales import Scale, built_in


class Labels(Strict):
    values: dict[str, bool | Label | None]


class ScoresFlow(Flow[Labels]):
    choice = Labels

    def __init__(self, store: Store, inputs: Inputs, models: Models) -> None:
        super().__init__(Queue(store, "notes"))
        self._notes = WatchedNotes(scored.scored_notes(inputs))
        self._origin = inputs.scores or self._notes.name
        if inputs.scores:
            self.targets = scored.targets_of(inputs.scores)
            bodies = scored.saved_scores(self._notes, inputs.scores, self.targets)
        else:
            with models.scorer() as scorer:
                self.targets = list(scorer.targets)
                results = progress("Scoring", scorer.stream(self._notes.notes), unit="notes")
            bodies = (
                (note, scored.body_of(note, result.record(), self.targets))
                for note, result in zip(self._notes.entries(), results, strict=True)
                if isinstance(note, Note)
            )
        self._scales = {
            name: built_in(name) if name in TARGETS else Scale(name, (), False) for name in self.targets
        }
        self.queue.add(self._item(note, body) for note, body in bodies)
        self.shared_ids = self._notes.shared

    def _item(self, note: Note, body: dict[str, Any]) -> Item:
        for target, score in body["scores"].items():
            score["value"] = self._label(target, score)
        main = body["scores"][self.targets[0]]
        tags = [main["source"] or "none", *["flagged"] * bool(body["flags"])]
        summary = {"title": note.id, "line": visit_line(body), "flagged": bool(body["flags"])}
        summary |= {name: main[name] for name in ("value", "source", "lower_bound", "probability")}
        return Item(note.id, note.text, summary, body, _doubt(body), tuple(tags), note.patient_id or "")

    def _label(self, target: str, score: dict[str, Any]) -> Label | None:
        """The cell as a label of the target's scale, which a model's probabilities spell out."""
        scale, own = self._scales[target], [label for label, _ in score["probabilities"]]
        if any(scale.place(label) is None for label in own):
            scale = Scale(target, tuple(own), False) if scale.is_built_in or not scale.labels else scale
        label = scale.read(score["value"] or "", f"{self._origin}, note {len(self.queue) + 1}: ")
        self._scales[target] = scale = scale.with_labels([*own, *([] if label is None else [label])])
        return scale.own(label)

    def about(self) -> dict[str, Any]:
        targets = [{"name": target, "labels": self._scales[target].labels} for target in self.targets]
        return {"source": Path(self._notes.name).name, "targets": targets, "shared": len(self.shared_ids)}

    def _screen(self, entry: Entry) -> dict[str, Any]:
        patient = entry.body["patient_id"]
        visits = list(map(_visit, self.queue.of_patient(patient, entry.number) if patient else [entry]))
        return entry.body | {"text": entry.text, "visits": visits}

    def _decision(self, entry: Entry, choice: Labels) -> dict[str, Any]:
        if set(choice.values) != set(self.targets):
            raise MedgraftError(f"Give a value, or null, for each of {', '.join(self.targets)}.")
        values: dict[str, Label | None] = {}
        for target in self.targets:
            value, scale = choice.values[target], self._scales[target]
            if value is not None and scale.place(value) is None:
                raise MedgraftError(f"That {target} is not on its scale; choose one of its labels.")
            values[target] = scale.own(value)
        changed = {name for name, score in entry.body["scores"].items() if values[name] != score["value"]}
        # Labels given under another scorer's targets are not this one's to drop.
        earlier = entry.decision or {}
        values = earlier.get("values", {}) | values
        cleared = sorted(name for name in {*changed, *earlier.get("cleared", ())} if values[name] is None)
        return {"status": "corrected" if changed else "confirmed", "values": values, "cleared": cleared}


def _doubt(body: dict[str, Any]) -> float:
    """A flag comes first, then a model's least sure target; the rules have no probabilities, only kinds."""
    scores = list(body["scores"].values())
    chances = [each["probability"] for each in scores if each["probability"] is not None]
    main = scores[0]
    if chances:
        doubt = 1 - min(chances)
    elif main["source"] == "derived":
        doubt = 0.8 if main["lower_bound"] else 0.6
    elif main["value"] is None:
        doubt = 0.4 if body["past"] or any(each["value"] is not None for each in scores) else 0.1
    else:
        doubt = 0.2
    return float(bool(body["flags"]) + doubt)


def _visit(entry: Entry) -> dict[str, Any]:
    """A point of the patient's chart."""
    values = {target: score["value"] for target, score in entry.body["scores"].items()}
    return {name: entry.body[name] for name in ("id", "date", "visit")} | {
        "key": entry.key,
        "values": values | (entry.decision["values"] if entry.decision else {}),
        "reviewed": entry.decision is not None,
        "past": [{"value": each["value"], "date": each["date"]} for each in entry.body["past"]],
    }
