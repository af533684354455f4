"""What a person's name looks like, and how far one reaches."""

from medgraft.deid.detect.page import Word
from medgraft.deid.lexicon import ABBREVIATIONS, words
from medgraft.deid.spans import Label

TITLES = words("titles")
CREDENTIALS = words("credentials")
PARTICLES = words("particles")
PERSON_VERBS = words("person_verbs")
VERBS = PERSON_VERBS | words("auxiliaries")
WORDS_FIRST = words("words_first")
MODAL_NAMES = {"will", "may"}
_NOT_NAMES = words("titles", "roles", "relatives", "institutions") - {
    "lord",
    "church",
    "parish",
    "child",
    "nan",
}
_PEOPLE = words("roles", "relatives")
_AFTER_PERSON = words("after_person")
_EPONYMS = words("eponyms")
_CALENDAR = words("weekdays")
_LETTERED = words("lettered")
_LONGEST_NAME = 6


def is_initial(word: Word) -> bool:
    """A lone letter, unless it is the pronoun, the article, or part of `L/R` or `vitamin D`."""
    if len(word.key) != 1 or not word.term.alphabetic or word.label not in (None, Label.NAME):
        return False
    gap = word.after.gap
    if gap[:1] in ("/", "&", ":", "+") or word.gap[-1:] == "/" or word.prior.key in _LETTERED:
        return False
    dotted = gap.startswith(".")
    if not word.term.upper:
        return not word.cased and (dotted or word.key not in "aix")
    named = word.next.term.titled or (len(word.next.key) == 1 and word.next.term.upper)
    return dotted or word.key not in "ai" or named or word.ends_phrase


def acts_as_person(word: Word) -> bool:
    """`Dawn agrees`, `Dawn happy with this`, `Dawn, our nurse`."""
    after = word.after
    if after.gap in (", ", " ("):
        return any(other.key in _PEOPLE for other in (after, *after.following(2))) and not after.term.titled
    return word.next.key in PERSON_VERBS or (
        word.term.given and word.next.key in _AFTER_PERSON and not word.next.next.key[:1].isdigit()
    )


def may_be_name(word: Word) -> bool:
    """Whether the word can be a name, given that something nearby says there is one."""
    term = word.term
    if (
        not term.alphabetic
        or word.label not in (None, Label.NAME)
        or word.key in _NOT_NAMES
        or len(word.key) < 2
    ):
        return False
    if term.titled:
        if term.function:
            return (term.frequent or term.given) and not word.opens_sentence
        return not term.harmless or (not word.is_heading and (term.listed or word.key in _EPONYMS))
    if term.function or word.key in CREDENTIALS or word.key in VERBS:
        return False
    if word.key in ABBREVIATIONS:
        return not word.cased and term.common_given and len(word.key) > 2 and word.key not in WORDS_FIRST
    if term.coined:
        return len(word.key) > 2 or term.listed
    likely = (
        term.frequent
        or word.key in _EPONYMS
        or (term.surname and word.prior.term.common_given and not term.harmless)
    )
    return likely and (term.upper or not word.cased or _follows_lower_case_name(word))


def _follows_lower_case_name(word: Word) -> bool:
    """`Spoke with jane walker`: where a title or given name has no capital, the surname needs none."""
    before = word.before
    leads = before.key in ("dr", "mr", "mrs") or (before.term.common_given and before.term.strange)
    return leads and before.term.text.islower() and word.gap in (" ", ". ")


def extend(first: Word) -> Word:
    """The last word of the name that starts here."""
    last = first
    for _ in range(_LONGEST_NAME):
        word = last.after
        if last.possessive or not _is_joined(last, word):
            break
        if (name := past_particles(word)) is not word:
            last = name
        elif _continues(last, word):
            last = word
        else:
            break
    return last


def past_particles(word: Word) -> Word:
    """Berg for the start of `van der Berg`; the word itself if no name follows."""
    name = word
    for _ in range(3):
        if name.key not in PARTICLES or name.after.gap not in (" ", "-", ". " if name.key == "st" else " "):
            break
        name = name.after
    return name if may_be_name(name) and (name.term.titled or name.term.strange) else word


def _is_joined(last: Word, word: Word) -> bool:
    term = word.term
    if len(last.key) == 1:
        if word.gap != ". ":
            return word.gap in (" ", ".", "-", ".-")
        # After "Anna S." the full stop may end the sentence too.
        closed = last.prior.term.given and last.prior.term.titled
        return (
            is_initial(word)
            or term.strange
            or word.key in PARTICLES
            or (term.surname and not (closed and term.harmless))
        )
    if word.gap in (' "', " (", " '"):  # a nickname inside the name
        return term.titled and word.after.gap in ('" ', ") ", "' ") and not term.harmless
    if word.gap == "\n":  # a name that a line break cuts in two
        return last.term.common_given and last.prior.term.function and term.titled and not term.harmless
    return word.gap in (" ", "-", "_", '" ', "' ", ") " if last.gap == " (" else " ")


def _continues(last: Word, word: Word) -> bool:
    term = word.term
    if is_initial(word):
        return term.upper or last.term.given or len(last.key) == 1
    if word.key in ("jr", "jnr", "snr", "iii"):
        return term.capital
    if word.gap == "-" and term.alphabetic and not word.label:  # Smith-Rose and Seo-yeon, but not Smith-led
        if term.capital and not term.function:
            return term.listed or not term.harmless
        return not term.ordinary or (not word.cased and term.frequent and not term.harmless)
    if not may_be_name(word) or word.key in _CALENDAR:
        return False
    unfinished = last.term.given or len(last.key) == 1 or last.key in PARTICLES or not last.term.listed
    if term.titled:
        if term.harmless:
            return (
                unfinished and term.surname and (term.frequent or word.ends_phrase or word.next.key in VERBS)
            )
        return unfinished or term.listed or term.strange
    if last.term.titled:  # "Jane SMITH", but not "Jane walks"
        return term.upper and (term.namelike or (unfinished and term.surname))
    if term.upper != last.term.upper and len(last.key) > 1:
        return False
    return term.namelike or (
        unfinished and (term.strange or term.frequent or (term.surname and word.ends_phrase))
    )


def reach_back(first: Word) -> Word:
    """The first word of the name that holds this one: initials, given names, or `Surname, `."""
    for _ in range(_LONGEST_NAME):
        word = first.before
        if word.label or word.possessive or word.key in TITLES or not _leads(word, first):
            break
        first = word
    return first


def _leads(word: Word, name: Word) -> bool:
    term = word.term
    if is_initial(word):
        unit = word.before.key.isdigit() and word.gap.strip() in ("", "°") and "\n" not in word.gap
        spaced = name.gap == " " and (word.key not in "ai" or word.before.key in TITLES or _signs(name))
        return (term.upper or "." in name.gap) and not unit and (spaced or name.gap in (".", ". ", ".-", "-"))
    if name.gap in (", ", ","):
        return _is_surname_first(word, name)
    if name.gap not in (" ", "-"):
        return False
    if word.key in PARTICLES and word.key not in ("ten", "st"):
        return (
            (name.term.capital and name.cased)
            or name.key in PARTICLES
            or name.gap == "-"
            or len(word.key) > 2
            or word.key in ("de", "mc")
        )
    if name.gap == "-":
        return term.capital and may_be_name(word) and not term.harmless
    if word.gap == "-" and not term.harmless and word.before.term.titled:  # the second half of Seo-yeon
        return True
    if term.function:
        return term.titled and word.key in MODAL_NAMES
    if not term.titled:  # in a line without case, a given name before another
        unusual = (term.given and "c" not in term.flags) or (term.strange and len(word.key) > 3)
        return not word.cased and unusual and not term.harmless
    shortened = word.key in ("md", "mohd") or (len(word.key) == 2 and term.frequent)  # Muhammad; Ng and Li
    return shortened or (term.given and not term.generic and (term.frequent or not word.opens_sentence))


def _signs(surname: Word) -> bool:
    """`A Pinto RN`, as against `A Pinto bean`."""
    return surname.ends_phrase or surname.next.key in CREDENTIALS


def _is_surname_first(surname: Word, given: Word) -> bool:
    """`WALKER, Jane` or a form's `Hand, Rose`, but not `Stable, Jane says`."""
    term, signed = surname.term, given.after.key in CREDENTIALS and given.after.term.text[:1].isupper()
    if not (term.capital and may_be_name(surname) and (given.term.given or signed) and not term.technical):
        return False
    if term.upper:
        return term.strange or (term.surname and (given.term.titled or surname.gap != " "))
    full_name_follows = given.next.term.titled and not given.next.term.given
    return term.frequent and surname.opens_sentence and not full_name_follows and given.next.key not in VERBS
