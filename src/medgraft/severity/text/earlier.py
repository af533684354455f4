"""Text that speaks of an earlier visit though it does not say so itself: copied blocks, and stories."""

import re

from medgraft.severity.text.context import story_cues, time_cues
from medgraft.severity.text.sections import HEADING_TOKENS, OPENING_TOKENS
from medgraft.severity.text.sentences import Sentence
from medgraft.severity.text.tokens import DATE, NUMBER
from medgraft.severity.text.vocabulary import vocabulary, words


def mark_earlier_text(sentences: list[Sentence], text: str) -> None:
    """Mark what stands under "Copied from the last note", "Previous visit:" or "March 2019:"."""
    markers = [
        {mark.meaning for mark in vocabulary("sections", "copying").find(sentence.keys)}
        for sentence in sentences
    ]
    last_end = max((i for i, found in enumerate(markers) if "ends" in found), default=-1)
    labels = [_is_earlier_label(sentence) for sentence in sentences]
    if sum(labels) == 1 and labels[0] and sentences[0].keys[0] == DATE:
        labels[0] = False  # a note may open with its own date
    source: Sentence | None = None
    fenced = whole_paragraph = False
    for i, sentence in enumerate(sentences):
        following = sentences[min(i + 1, len(sentences) - 1)]
        if "ends" in markers[i]:
            source, fenced = None, False
            continue
        if source and not (fenced or whole_paragraph) and _ends_quotation(sentences[i - 1], sentence, text):
            source = None
        if source is not None and not fenced and _leaves(source, sentences[i - 1], sentence, whole_paragraph):
            source = None
        copied = "starts" in markers[i]
        if not fenced and (copied or labels[i]):
            alone = following.line > sentence.line and (i == 0 or sentences[i - 1].line < sentence.line)
            heads = sentence.keys[-1] == ":" or not _has_content(sentence)
            if copied and not heads and not _leads(sentence):
                # "EDSS 3.0 (carried forward)" speaks for itself alone; "in my last letter" dates one value.
                sentence.earlier = source if _is_time_cue(sentence) else sentence
                continue
            source, whole_paragraph, fenced = sentence, alone and heads, copied and last_end > i
        sentence.earlier = source


def is_copied(sentence: Sentence) -> bool:
    """Whether the note says that the sentence was brought over, rather than only giving it a date."""
    return bool(sentence.earlier and vocabulary("sections", "copying").find(sentence.earlier.keys))


def _is_time_cue(sentence: Sentence) -> bool:
    marker = vocabulary("sections", "copying").find(sentence.keys)[0]
    dates = any(cue.meaning == "past" and cue.stop == marker.stop for cue in sentence.cues)
    return dates and NUMBER in sentence.keys[: marker.first]


def _ends_quotation(previous: Sentence, sentence: Sentence, text: str) -> bool:
    return bool(re.match(r"[.!?]?[\"”]", text[previous.end : sentence.start]))


def _has_content(sentence: Sentence) -> bool:
    return NUMBER in sentence.keys or len(sentence.keys) > HEADING_TOKENS


def _leads(sentence: Sentence) -> bool:
    marker = vocabulary("sections", "copying").find(sentence.keys)[0]
    opens = marker.first < OPENING_TOKENS and NUMBER not in sentence.keys[: marker.first]
    opens = opens and sentence.keys[marker.stop :][:1] != [","]  # "Per outside records, …" is prose
    return opens or ":" in sentence.keys[marker.stop : marker.stop + OPENING_TOKENS]


def _is_earlier_label(sentence: Sentence) -> bool:
    """Whether the words before a colon name an earlier visit, or are little more than a date."""
    keys = sentence.keys[:HEADING_TOKENS]
    if ":" not in keys:
        return _is_earlier_heading(sentence)
    colon = keys.index(":")
    cues = [cue for cue in time_cues(sentence) if cue.first < colon]
    if not cues or NUMBER in keys[1 : cues[0].first] or any(cue.meaning == "today" for cue in cues):
        return False
    if "(" in keys[: cues[0].first] and NUMBER in keys[cues[0].stop : colon]:
        return False  # "EDSS (last visit 2.5):"
    names_visit = not words("sections", "visit").isdisjoint(keys[:colon])
    if all(cue.meaning == "date" for cue in cues):
        return sentence.section != "exam" and (colon <= 2 or names_visit) and "edss" not in keys[:colon]
    return names_visit or colon == cues[0].stop - cues[0].first


def _is_earlier_heading(sentence: Sentence) -> bool:
    """ "Previous visit" with nothing after it but a date."""
    cues = time_cues(sentence)
    if not cues or cues[0].meaning != "past" or cues[0].first:
        return False
    rest = set(sentence.keys[cues[0].stop :])
    return rest <= {DATE, "(", ")", "-", "on"} and not words("sections", "visit").isdisjoint(sentence.keys)


def _leaves(source: Sentence, previous: Sentence, sentence: Sentence, whole_paragraph: bool) -> bool:
    if sentence.line > previous.line and not whole_paragraph:
        return True
    if previous is source and whole_paragraph:
        return False
    opens_today = any(
        cue.meaning == "today"
        and cue.first < OPENING_TOKENS
        and sentence.keys[cue.first] in ("today", "this", "now")
        for cue in sentence.cues
    )
    return opens_today or sentence.paragraph > previous.paragraph or sentence.section != previous.section


def mark_past_stories(sentences: list[Sentence]) -> None:
    """After "In 2018 she was admitted", a plain "was" in that paragraph still means 2018."""
    past, previous = False, None
    for sentence in sentences:
        if previous and (previous.line < sentence.line or previous.section != sentence.section):
            past = False
        sentence.in_past_story, previous = past, sentence
        meanings = {cue.meaning for cue in sentence.cues}
        times = [cue for cue in story_cues(sentence) if sentence.section != "exam" or cue.first < 6]
        if times and meanings & {"past_tense", "narrative"} and not _is_visit_opening(sentence):
            past = times[-1].meaning != "today"
        elif meanings & {"today", "present_tense"}:
            past = False


def _is_visit_opening(sentence: Sentence) -> bool:
    """ "I reviewed her in clinic on 3 May" dates this visit."""
    marks = vocabulary("sections", "visit").find(sentence.keys)
    return any(sentence.keys[mark.stop : mark.stop + 1] == [DATE] for mark in marks) and not any(
        cue.meaning == "past" for cue in sentence.cues
    )
