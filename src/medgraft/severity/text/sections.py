"""The section that each sentence belongs to, from headings or from the way that prose turns."""

from medgraft.severity.text.sentences import Sentence
from medgraft.severity.text.tokens import DATE, NUMBER
from medgraft.severity.text.vocabulary import vocabulary

HEADING_TOKENS = 14
OPENING_TOKENS = 4
_FULL_LINE_CHARACTERS = 60
_BULLETS = frozenset("-•·>#=[(<{~+") | {NUMBER}
# Sections that a writer leaves without a new heading.
_BRIEF = ("family", "past", "tests")


def _heading(sentence: Sentence, line: list[Sentence]) -> tuple[str, bool] | None:
    """The section that the sentence opens, and whether the heading stands alone."""
    keys = sentence.keys[: 2 * HEADING_TOKENS]
    first = next((i for i, key in enumerate(keys) if key not in _BULLETS), 0)
    marks = vocabulary("sections", "headings").find(keys[first : first + 7])
    if not marks or marks[0].first:
        return None
    stop = first + marks[0].stop
    has_remark = keys[stop : stop + 1] == ["("] and ")" in keys[stop:]
    after = keys[keys.index(")", stop) if has_remark else stop :]
    rest = [key for key in after if key not in ("today", "on", ")", "]", "=", DATE)]
    if len(keys[stop - 1]) == 1 and stop - first == 1:  # the S, O, A and P of a SOAP note
        scored = rest[1:2] == [NUMBER]
        return (
            (marks[0].meaning, len(rest) == 1)
            if sentence is line[0] and rest[:1] == [":"] and not scored
            else None
        )
    if not rest:
        return (marks[0].meaning, True) if sentence is line[0] or sentence is line[-1] else None
    return (marks[0].meaning, set(rest) <= {":", "-"}) if rest[0] in (":", "-") else None


def mark_sections(lines: list[list[Sentence]], wrapped: bool) -> None:
    """A heading holds until the next; a brief section, or one opened in prose, ends with its paragraph."""
    lasting = section = "history"
    last_paragraph: int | None = None
    last_line: int | None = None
    for index, line in enumerate(lines):
        if last_paragraph is not None and line[0].paragraph > last_paragraph:
            section, last_paragraph = lasting, None
        if last_line is not None and index > last_line and not (wrapped and _runs_on(lines[index - 1], line)):
            section, last_line = lasting, None
        for sentence in line:
            if heading := _heading(sentence, line):
                section, alone = heading
                lasting = "history" if section in _BRIEF else section
                content = lines[min(index + alone, len(lines) - 1)][0]
                last_paragraph = content.paragraph if section in _BRIEF else None
                last_line = index if section in _BRIEF and not alone else None
            elif opening := _opening(sentence):
                if opening == "tests" and section not in _BRIEF:
                    sentence.section = opening  # a remark on a scan interrupts; it opens nothing
                    continue
                section, last_paragraph, last_line = opening, sentence.paragraph, None
                lasting = lasting if lasting == opening else "history"
            sentence.section = section


def _runs_on(before: list[Sentence], line: list[Sentence]) -> bool:
    return (
        before[-1].end - before[0].start > _FULL_LINE_CHARACTERS and ":" not in line[0].keys[:OPENING_TOKENS]
    )


def _opening(sentence: Sentence) -> str | None:
    marks = vocabulary("sections", "openings").find(sentence.keys[:HEADING_TOKENS])
    return marks[0].meaning if marks and marks[0].first < OPENING_TOKENS else None
