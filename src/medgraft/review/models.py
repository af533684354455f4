"""The models behind the page and the API, loaded once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from medgraft.base.errors import MedgraftError
from medgraft.base.model_folder import is_model
from medgraft.deid import Deidentifier
from medgraft.deid.replace.rewriter import DatePolicy, Style
from medgraft.review.inputs import Inputs
from medgraft.severity import Scorer

if TYPE_CHECKING:
    from medgraft.placement import Placer


class Models:
    """Tokenisers and caches are not safe across threads, so each model serves one request at a time."""

    def __init__(self, inputs: Inputs, device: str | None) -> None:
        self._inputs = inputs
        self._placer = _open_placer(inputs, device)
        self._scorer = Scorer.load(inputs.scorer, device=device) if inputs.scorer else Scorer()
        self._deidentifiers: dict[tuple[Style, DatePolicy | None], Deidentifier] = {}
        self._placing, self._scoring, self._deidentifying = (threading.Lock() for _ in range(3))
        with self.deidentifier():
            pass  # a faulty roster stops the command, not the first request

    @contextmanager
    def placer(self) -> Iterator["Placer"]:
        if self._placer is None:
            raise MedgraftError("This server has no placement model; start it with --model.")
        with self._placing:
            yield self._placer

    @contextmanager
    def scorer(self) -> Iterator[Scorer]:
        with self._scoring:
            yield self._scorer

    @contextmanager
    def deidentifier(
        self, style: Style = "surrogates", dates: DatePolicy | None = None
    ) -> Iterator[Deidentifier]:
        with self._deidentifying:
            if (style, dates) not in self._deidentifiers:
                # One worker, as a process with threads cannot safely fork.
                inputs, order = self._inputs, self._inputs.reading.get("date_order")
                self._deidentifiers[style, dates] = Deidentifier(
                    inputs.roster, style=style, dates=dates, date_order=order, key=inputs.key, workers=1
                )
            yield self._deidentifiers[style, dates]

    def warm(self) -> None:
        """Build what each model builds on first use, so that no request waits for it."""
        with self.scorer() as scorer:
            scorer.score("EDSS 2.0", workers=1)
        if self._placer:
            with self.placer() as placer:
                placer.place("warm up")


def _open_placer(inputs: Inputs, device: str | None) -> "Placer | None":
    if inputs.model is None:
        return None
    from medgraft.placement import Placer
    from medgraft.placement.cache import cached_placer
    from medgraft.terminology import read_terminology

    if is_model(inputs.model):
        return Placer.load(inputs.model, device=device)
    return cached_placer(read_terminology(inputs.model), device=device)
