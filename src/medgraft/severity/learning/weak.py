"""Weak supervision: rules and models vote, and their votes become silver labels for unlabelled notes."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from medgraft.base.errors import MedgraftError, count
from medgraft.base.progress import progress
from medgraft.notes import Note
from medgraft.severity.learning.arrays import MISSING, Flags, Ints
from medgraft.severity.learning.examples import Examples, deal, shortfall
from medgraft.severity.learning.predictor import Predictor
from medgraft.severity.learning.reading import Reading
from medgraft.severity.learning.recipe import Recipe, baseline_library
from medgraft.severity.patterns import Pattern, apply_patterns
from medgraft.severity.scales import Scale

Ballots = dict[str, Ints]
"""For one target, each voter's label for each note; MISSING is an abstention."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Voter:
    """Shares of the notes put to the vote: it voted; another did too; another disagreed."""

    target: str
    voter: str
    coverage: float
    overlaps: float
    conflicts: float
    accuracy: float | None
    """Of its votes on labelled notes that it was not trained on."""


def rule_ballots(
    scale: Scale, patterns: Sequence[Pattern], notes: Sequence[Note], readings: Sequence[Reading]
) -> Ballots:
    votes = {}
    if scale.is_built_in:
        ruled = [reading.ruled[scale.name] for reading in readings if reading.ruled]
        for source in ("stated", "derived"):
            votes[f"{source} score"] = [score.value if score.source == source else None for score in ruled]
    for voter in dict.fromkeys(pattern.voter for pattern in patterns if pattern.target == scale.name):
        own = [pattern for pattern in patterns if pattern.voter == voter]
        votes[voter] = [apply_patterns(own, scale.name, note.text, scale).value for note in notes]
    return {
        voter: np.array([MISSING if label is None else scale.place(label) for label in labels])
        for voter, labels in votes.items()
    }


def model_votes(predictor: Predictor, readings: Sequence[Reading], asked: Flags, targets: int) -> Ints:
    """Notes × targets."""
    votes = np.full((len(readings), targets), MISSING)
    for row in progress("Voting", np.flatnonzero(asked), unit="notes"):
        votes[row] = [guess.probabilities.argmax() for guess in predictor.guess(readings[row])]
    return votes


def combine(ballots: Ballots, learn_from: Flags, size: int, recipe: Recipe) -> Ints:
    """One label for each note; none where nobody voted or the votes tie."""
    votes = np.column_stack(list(ballots.values()))
    if recipe.weak == "majority":
        support = (votes[..., None] == np.arange(size)).sum(axis=1)
    else:
        model = baseline_library("snorkel.labeling.model").LabelModel(cardinality=size, verbose=False)
        model.fit(votes[learn_from], n_epochs=500, seed=recipe.seed, progress_bar=False)
        support = model.predict_proba(votes)
    ranked = np.sort(support, axis=1)
    decided = (votes != MISSING).any(axis=1) & (ranked[:, -1] - ranked[:, -2] > 1e-5)
    return np.where(decided, support.argmax(axis=1), MISSING)


def check_voters(target: str, voters: int, recipe: Recipe) -> None:
    if not voters:
        raise MedgraftError(f"Nothing can vote on {target}; give --rules for it, or label more notes.")
    if recipe.weak == "label-model":
        baseline_library("snorkel.labeling.model")
        if voters < 3:
            raise MedgraftError(
                f"The label model needs three voters, and {target} has {voters}; "
                "add rules under other names, or use --weak majority."
            )


def with_silver(
    examples: Examples, ballots: Sequence[Ballots], recipe: Recipe, *, taught: Sequence[int]
) -> tuple[Examples, list[Voter]]:
    """The examples with silver labels, and each voter's record. Models voted on the `taught` targets."""
    labels, checks, table = examples.gold.copy(), examples.gold.copy(), []
    for target, (scale, own) in enumerate(zip(examples.scales, ballots, strict=True)):
        gold = examples.gold[:, target]
        open_ = gold == MISSING
        if not open_.any():
            log.info("Every note has a %s label, so there is nothing to vote on.", scale.name)
            continue
        silver = combine(own, open_, len(scale.labels), recipe)
        log.info(
            "The vote gave %s a silver %s.", count(int((silver[open_] != MISSING).sum()), "note"), scale.name
        )
        labels[:, target] = np.where(open_, silver, gold if recipe.train_on == "silver+gold" else MISSING)
        if shortfall(scale.name, gold, examples.patients):
            log.warning("Too few notes have a %s label to check on; the vote stands in for it.", scale.name)
            checks[:, target] = np.where(open_, silver, gold)
        elif target in taught:  # the other gold labels have reached the silver ones
            checks[~examples.held_out, target] = MISSING
        fair = ~open_ & (examples.held_out if target in taught else True)
        table += _records(
            scale.name, own | {str(recipe.weak): silver}, own, open_, np.where(fair, gold, MISSING)
        )
    # The patients that the voters never learnt from must be the ones that check their pupil.
    folds = examples.folds if taught else deal(examples.patients, checks, examples.seed)
    return replace(examples, labels=labels, gold=checks, folds=folds), table


def _records(
    target: str, shown: Ballots, voters: Mapping[str, Ints], asked: Flags, gold: Ints
) -> list[Voter]:
    records = []
    for name, votes in shown.items():
        voted = votes != MISSING
        others = np.array([other for voter, other in voters.items() if voter != name]).reshape(-1, len(votes))
        shared = voted & (others != MISSING)
        marked = voted & (gold != MISSING)
        shares = (voted, shared.any(axis=0), (shared & (others != votes)).any(axis=0))
        coverage, overlaps, conflicts = (float(share[asked].mean()) for share in shares)
        accuracy = float((votes == gold)[marked].mean()) if marked.any() else None
        records.append(Voter(target, name, coverage, overlaps, conflicts, accuracy))
    return records
