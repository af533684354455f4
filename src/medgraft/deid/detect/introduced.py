"""Names that something introduces: a title, a relation, a role, a form's label or a degree."""

from medgraft.deid.detect import names
from medgraft.deid.detect.eponyms import is_eponym
from medgraft.deid.detect.names import TITLES, VERBS, is_initial, may_be_name
from medgraft.deid.detect.page import Page, Word
from medgraft.deid.detect.phrases import HEADS, INSTITUTIONS, run_on
from medgraft.deid.lexicon import words
from medgraft.deid.spans import Label

_DOUBTFUL_TITLES = words("doubtful_titles")
_SCANNED_PARTS = words("scanned_parts")
_RELATIVES = words("relatives")
_LABELS = words("name_labels")
_PREPOSITIONS = {"with", "to", "by", "per", "dw", "w"}
_CUES = words("relatives", "roles", "naming") | _LABELS | _PREPOSITIONS
_DEALINGS = words("authoring", "speaking")
_DEGREES = words("degrees")
_NAMED_THINGS = {"drug", "medication", "test", "procedure", "study", "brand", "generic", "exam", "product"}
_CLOSINGS = {"thanks", "regards", "sincerely", "cheers", "love"}
_DISEASES = words("findings", "eponyms")
_NO_ONE = words("titles", "roles") | {"colleagues", "madam", "sirs", "team"}
_CONSULTED = words("roles", "credentials") | {"ed", "er", "gi", "hr", "id", "ir"}
_LONGEST_LIST = 8


def find_introduced(page: Page) -> None:
    for word in page.words:
        key = word.key
        if word.label:
            continue
        if key.endswith("name") and word.is_heading and (last := _field_end(word)):
            page.mark(word.after, last, Label.NAME)
        elif key in TITLES and _follows_title(word):
            _mark_names(page, word.after, several=key == "drs")
        elif key in _CUES and _follows_cue(word):
            plural = key in _RELATIVES and key.endswith(("s", "children"))
            _mark_names(page, word.after, several=plural or key in ("cc", "with"))
        elif _is_degree(word) and word.gap in (", ", " ") and _holds_degree(word.before, word):
            surname, first = word.before, names.reach_back(word.before)
            given = surname.prior.term.given or (
                surname.prior.term.titled and not surname.prior.term.harmless
            )
            page.mark(surname.prior if given and first is surname else first, surname, Label.NAME)


def _is_degree(word: Word) -> bool:
    return word.key in _DEGREES or (word.key + word.after.key in ("md", "rn") and word.after.gap == ".")


def _field_end(label: Word) -> Word | None:
    """The end of `SURNAME, GIVEN NAMES` on a form, whatever else the words may mean."""
    surname = label.after
    given = surname.after
    if label.before.key in _NAMED_THINGS or "\n" in surname.gap or given.gap not in (",", ", "):
        return None
    if not (surname.term.capital and given.term.capital and surname.term.surname):
        return None
    last = given
    for word in given.following(2):
        if not (may_be_name(word) or is_initial(word)) or word.is_heading:
            break
        last = word
    return last


def _mark_names(page: Page, first: Word, *, several: bool) -> None:
    """Mark a name, or each one of `Ann (12), Rose and Will`."""
    for _ in range(_LONGEST_LIST):
        last = names.extend(names.past_particles(first))
        if ":" in first.gap and _is_given_after_comma(last.after):
            last = names.extend(last.after)
        page.mark(first, last, Label.NAME)
        first = last.after.after if last.after.key.isdigit() else last.after
        if first.key == "and":
            first = first.after
        elif first.gap not in (", ", " & ", "), "):
            return
        term = first.term
        alike = term.capital == last.term.capital and (term.common_given or term.namelike)
        if not (several and may_be_name(first) and alike) or run_on(first).key in HEADS:
            return


def _is_given_after_comma(word: Word) -> bool:
    given = may_be_name(word) and (word.term.given or word.term.strange) and not word.term.generic
    return (
        word.gap in (", ", ",")
        and run_on(word).key not in HEADS
        and (given or (is_initial(word) and word.term.upper))
    )


def _follows_title(title: Word) -> bool:
    word = title.after
    term = word.term
    if word.gap.strip(". \n") or len(word.gap) > 3 or title.possessive or word.label:
        return False
    if word.key in TITLES and not term.surname:
        return False
    if _is_doubtful(title):
        return _is_surely_a_name(word, title)
    if is_initial(word) or names.past_particles(word) is not word:
        return True
    if title.term.titled and term.capital:
        # "Elm Dr. He lives there": only a street's Dr ends a sentence.
        pronoun = word.gap != " " and (title.prior.term.titled or not term.surname)
        surname = (term.titled and term.listed and not pronoun) or (term.frequent and len(word.key) != 3)
        return not term.function or surname
    short = len(word.key) == 2 and term.frequent and (not term.function or word.ends_phrase)  # LI, NG, OH
    return may_be_name(word) or short or (term.listed and not term.harmless and word.key not in VERBS)


def _is_doubtful(title: Word) -> bool:
    """Whether the title may be the disease, a scan, a leaky valve, a verb, or the end of a sentence."""
    word = title.after
    if "\n" in word.gap or (title.key in _DOUBTFUL_TITLES and title.term.text != "Ms"):
        return True
    if title.term.titled or title.key not in ("mr", "dr"):
        return False
    graded = title.prior.key in ("mild", "moderate", "severe", "trace", "no", "proliferative")
    abbreviation = title.term.upper and not word.term.upper
    return graded or abbreviation or (title.key == "mr" and word.key in _SCANNED_PARTS)


def _is_surely_a_name(word: Word, title: Word) -> bool:
    term = word.term
    if not may_be_name(word) or (title.key == "ms" and title.before.key.isdigit()):
        return False
    dictated = title.key == "doctor" and not word.cased and term.listed and "c" not in term.flags
    if term.namelike or (dictated and not term.harmless):
        return True
    if word.gap.startswith(".") and (term.titled or len(title.key) > 2):
        return False
    if title.term.titled and term.titled:
        return term.frequent or term.strange
    if title.term.upper and term.titled:  # "MS Young attended"
        return term.frequent and word.next.key in names.PERSON_VERBS
    acts = word.next.key in VERBS or (word.ends_phrase and not term.generic)
    return term.frequent and acts and not term.technical and title.term.upper == term.upper


def _follows_cue(cue: Word) -> bool:
    word = cue.after
    term, gap = word.term, word.gap.strip(' \t*"')
    labelled = gap == ":"
    if cue.possessive or word.label or not _introduces(cue, gap) or run_on(word).key in INSTITUTIONS:
        return False
    if is_initial(word):
        marked = term.upper or "." in word.after.gap
        return marked and word.after.gap in (".", ". ", " ", "-") and _follows_initial(word.after)
    if term.upper and len(word.key) <= 3 and not term.frequent:  # bare initials
        consulted = cue.key == "with" and word.cased and len(word.key) == 2 and word.key not in _CONSULTED
        return consulted or (term.strange and (word.cased or labelled or term.given or cue.key in _RELATIVES))
    if is_eponym(word):
        return False
    if _stands_alone(word, cue) or _is_rare_given_name(word, cue):
        return True
    if cue.key in _RELATIVES and not gap and term.titled and cue.term.text.islower():  # "her husband Col"
        other = term.function or word.key in _DISEASES
        return word.key not in TITLES - {"col"} and (term.frequent or not other)
    if not (may_be_name(word) or (term.titled and word.key in names.MODAL_NAMES)):
        return False
    if labelled and _fills_name_field(word, cue):
        return True
    return (_is_titled_name if term.titled else _is_caseless_name)(word, cue, labelled)


def _stands_alone(word: Word, cue: Word) -> bool:
    """`Dear Dot,` or `her partner, Red,`: a place that only a name fills, whatever else the word means."""
    if not (word.term.titled and word.ends_phrase) or word.is_heading or word.term.function:
        return False
    if cue.key in _RELATIVES:
        return cue.term.text.islower() and word.gap in (", ", " (") and word.key not in _DISEASES
    return cue.key in _CLOSINGS | {"dear", "hi"} and word.key not in _NO_ONE


def _is_rare_given_name(word: Word, cue: Word) -> bool:
    """Without capitals, a word that is now and then a name: `wife deb.`, `NURSE PRECIOUS MOYO`."""
    term = word.term
    if word.cased or word.gap != " " or term.harmless or word.key in VERBS:
        return False
    if cue.key in _RELATIVES and word.ends_phrase:
        return term.given or (len(word.key) < 5 and term.alphabetic and "c" not in term.flags)
    return term.given and word.next.term.strange


def _fills_name_field(word: Word, label: Word) -> bool:
    if not (label.key.endswith("name") or label.key in ("patient", "pt", "client", "re", "by")):
        return False
    surname_first = word.term.surname and _is_given_after_comma(word.after)
    return surname_first or (word.term.frequent and label.key != "re")


def _is_titled_name(word: Word, cue: Word, labelled: bool) -> bool:
    term = word.term
    if term.harmless:
        return term.common_given and not (term.generic and labelled)
    heading = labelled or word.is_heading or (cue.term.titled and not term.listed)  # "Patient Education"
    return term.strange or term.frequent or not heading or cue.key.endswith("name")


def _is_caseless_name(word: Word, cue: Word, labelled: bool) -> bool:
    term, relative = word.term, cue.key in _RELATIVES
    if term.coined:
        expected = relative or labelled or term.namelike or may_be_name(word.next)
        return term.listed or (len(word.key) > (2 if relative else 3) and not word.cased and expected)
    if word.key in names.WORDS_FIRST:  # "husband bill drives", but not "nurse drew blood"
        return not term.generic and (relative or (word.next.term.surname and not word.next.term.harmless))
    return term.common_given and not term.generic


def _introduces(cue: Word, gap: str) -> bool:
    """Whether the cue, with this punctuation after it, can lead to a name."""
    if cue.key == "w":
        return gap == "/" and (cue.prior.key in _DEALINGS or cue.before.key == "d")
    signed = gap.strip(",") == "\n" and cue.key in _CLOSINGS
    if (
        gap not in ("", ",", ":", "(", "-")
        and not signed
        and not (gap == "." and cue.key in ("pt", "sr", "attn", "cc"))
    ):
        return False
    if cue.after.gap == "-" or (cue.key == "name" and cue.before.key in _NAMED_THINGS):
        return False
    if cue.key in _PREPOSITIONS:
        return (
            cue.key == "dw"
            or cue.prior.key in _DEALINGS
            or (cue.key == "by" and cue.prior.key.endswith("ed") and not cue.cased)
            or (gap == ":" and cue.key != "with")
        )
    return gap == ":" or cue.key not in _LABELS


def _follows_initial(word: Word) -> bool:
    name = names.past_particles(word)
    return is_initial(word) or (
        may_be_name(name) and (name.term.capital or not name.cased) and not name.term.generic
    )


def _holds_degree(word: Word, degree: Word) -> bool:
    term = word.term
    if not may_be_name(word) or (word.cased and not (term.capital and degree.term.capital)):
        return False
    if degree.gap == ", " and term.titled and word.prior.term.titled and not term.generic:
        return True
    after_given = word.before.term.given or word.before.term.strange or is_initial(word.before)
    return term.namelike or (after_given and word.gap in (" ", ". ") and (term.strange or term.surname))
