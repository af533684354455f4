"""Capitalised phrases that are someone or somewhere by their spelling, or by the words that lead to them."""

from medgraft.deid.detect.names import VERBS, acts_as_person
from medgraft.deid.detect.page import Page, Word, between
from medgraft.deid.detect.phrases import (
    CLINICAL_NOUNS,
    HEADS,
    INSTITUTION_WORDS,
    PREPOSITIONS,
    continues_phrase,
    is_clinical,
    is_led,
    is_proper,
    preposition,
    region_end,
    run_on,
)
from medgraft.deid.lexicon import FINDINGS
from medgraft.deid.spans import Label

_LEVELS = {"base", "st", "mass", "point", "bridge"}  # "CRACKLES AT THE BASE"


def find_proper_nouns(page: Page) -> None:
    done = 0
    for word in page.words:
        if word.start < done or not word.term.capital or word.label not in (None, Label.PLACE):
            continue
        if not (continues_phrase(word) or is_led(word) or _is_prefix(word)):
            continue
        if word.term.text == "NHS" and word.next.term.titled and is_proper(word.next.term):
            page.mark(word, word.next, Label.ORGANIZATION)  # a health board
        last = run_on(word)
        if last.next.label == Label.NAME and is_led(word):  # "at MD Anderson"
            last = last.next
        done, run = last.end, between(word, last)
        if all(part.label for part in run) or (region_end(word) is last and not is_led(word)):
            continue
        if not is_clinical(run) and (label := _kind(run, page.lower_case)):
            page.mark(_without_opening_word(run), last, label)


def _is_prefix(word: Word) -> bool:
    """The first half of `NHS Lothian` or `MS Canada`."""
    public_body = word.key in ("nhs", "hse", "va", "nsw") and word.next.term.titled
    return word.term.upper and (public_body or (word.next.term.titled and bool(region_end(word.next))))


def _kind(run: list[Word], lower: set[str]) -> Label | None:
    first, led = run[0], is_led(run[0])
    if any(word.label for word in run):
        added = [word for word in between(_without_opening_word(run), run[-1]) if not word.label]
        return Label.ORGANIZATION if any(led or not word.term.harmless for word in added) else None
    if not any(word.term.titled for word in run):
        return Label.ORGANIZATION if _is_acronym(run) else None
    if not (_is_named(run, led=led) or _stands_out(run, lower)):
        return None
    institution = any(word.key in HEADS for word in run)
    if preposition(first) in PREPOSITIONS - {"at", "to", "from"} and not institution:
        return Label.PLACE
    return Label.ORGANIZATION if led or any(word.term.ordinary for word in run) else Label.NAME


def _is_named(run: list[Word], *, led: bool) -> bool:
    """Everyday words that are a name by where they stand: `at Standard Life`, `via Vision Australia`."""
    if len(run) > 1 and region_end(run[-1]) and preposition(run[0]) in PREPOSITIONS | {"of", "by", "with"}:
        return not region_end(run[0]) and run[0].key not in INSTITUTION_WORDS
    if len(run) > 1 and run[0].term.text in ("NSW", "HSE", "An"):
        return True
    unusual = (word for word in run if word.key not in CLINICAL_NOUNS and not word.term.technical)
    in_prose = run[0].prior.prior.term.text.islower() and not run[-1].next.key.isdigit()
    return led and any(
        in_prose or not word.term.harmless or word.key in INSTITUTION_WORDS for word in unusual
    )


def _is_acronym(run: list[Word]) -> bool:
    """`at the RVI`, `transferred to MGH`, or an employer in a note typed in capitals."""
    first, last = run[0], run[-1]
    unusual = any(word.term.strange or word.key in INSTITUTION_WORDS - _LEVELS for word in run)
    if not unusual or len(first.key) < 2 or last.after.gap == "-" or last.next.key in FINDINGS:
        return False
    hospital = 2 < len(first.key) < 6 and ("h" in first.key or first.key.endswith("mc"))
    placed = preposition(first) in PREPOSITIONS and (hospital or first.term.namelike)
    # Most hospitals' initials end in H, and few abbreviations that the lists lack do.
    initials = hospital and first.cased and first.key.endswith("h") and first.term.strange
    return is_led(first) or placed or initials or (len(run) > 1 and first.term.namelike)


def _stands_out(run: list[Word], lower: set[str]) -> bool:
    """Whether the capitals are more than a sentence's start or a heading's style."""
    first = run[0]
    inside = [word for word in (run[1:] if first.opens_sentence else run) if word.term.titled]
    if any(word.term.coined and len(word.key) > 2 and word.key not in lower for word in inside):
        return True
    if first.opens_sentence and first.key not in lower and _opens_with_name(first, run):
        return True
    if run[-1].next.is_heading or _is_in_heading(first):
        return False
    unusual = [w.term for w in inside if not (w.term.harmless or w.term.medical or w.key in CLINICAL_NOUNS)]
    if first.opens_sentence:
        return bool(unusual) and not first.term.harmless and any(is_proper(word.term) for word in run)
    if any(term.listed or is_proper(term) for term in unusual):
        return len(run) > 1 or first.key not in HEADS
    in_prose = first.prior.term.text.islower()
    return bool(unusual) and (preposition(first) in PREPOSITIONS or (in_prose and len(run) > 1))


def _opens_with_name(word: Word, run: list[Word]) -> bool:
    term = word.term
    if not term.coined or len(word.key) < 3 or word.is_heading:
        return False
    verb = word.next.key in VERBS or word.next.key in ("herself", "himself") or acts_as_person(word)
    short = term.listed or (term.strange and len(word.key) < 8)
    participle = (
        word.next.key.endswith("ed") and not word.next.term.generic and term.strange and len(word.key) < 6
    )
    return (
        term.namelike
        or (verb and short)
        or participle
        or (len(run) > 1 and not run[1].term.harmless and term.strange)
    )


def _is_in_heading(word: Word) -> bool:
    """`Response to Steroids`: every word of the sentence that could have a capital has one."""
    before = [other for other in word.preceding(8) if other.term.alphabetic and not other.term.function]
    titles = all(
        other.term.capital and not other.label and not other.key.endswith(("s", "ed")) for other in before
    )
    return bool(before) and titles and not is_proper(word.term)


def _without_opening_word(run: list[Word]) -> Word:
    """The run's first word, unless only the start of the sentence gave it its capital."""
    first = run[0]
    everyday = (
        first.term.harmless
        or first.key in VERBS
        or first.key == "ex"
        or (len(run) > 1 and run[1].label and "c" in first.term.flags)
    )
    opening = first.opens_sentence and first.term.titled and everyday and first.key not in INSTITUTION_WORDS
    return run[1] if opening and len(run) > 1 else first
