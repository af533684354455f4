"""What the detectors of institutions, places and other proper nouns share."""

from medgraft.deid.detect.eponyms import is_eponym, is_medicine
from medgraft.deid.detect.page import Word
from medgraft.deid.lexicon import FINDINGS, Term, flags, words
from medgraft.deid.spans import Label

REGIONS = words("regions")
INSTITUTIONS = words("institutions")
HEADS = INSTITUTIONS | words("weak_institutions")
INSTITUTION_WORDS = words("institution_words")
DISTRICTS = words("districts")
SAINTS = words("saints")
PREPOSITIONS = words("place_prepositions")
_BUSINESS_WORDS = {"ms", "child", "brothers", "sons", "sisters", "student", "specialist"}
PEOPLE = words("titles", "roles", "relatives") - INSTITUTION_WORDS - _BUSINESS_WORDS
_REGION_CODES = words("region_codes")
_SHORTENED = SAINTS | {"med", "gen", "univ", "co", "bros", "pt"}
_CALENDAR = words("weekdays")
CLINICAL_NOUNS = words("services") | FINDINGS | HEADS - INSTITUTION_WORDS
_SCALES = words("eponym_heads") | {"examination", "intensity", "guideline"}
_SENDING = {"admitted", "transferred", "transfer", "discharged", "presented", "taken", "brought", "faxed"}
WORKING = words("working")
_EMPLOYER_LABELS = words("firm_labels")
_VERBS_OF = {"for": WORKING, "by": WORKING, "with": WORKING, "to": _SENDING, "from": _SENDING | WORKING}
_LINKS = {"upon", "de", "du", "des", "del", "la", "y", "na", "an"}
_LONGEST = 10


def is_joined(word: Word) -> bool:
    """Whether nothing but a name's own punctuation lies before the word."""
    letter = len(word.before.key) == 1 and word.before.gap not in ("&", "/")  # "A&O." ends a sentence
    shortened = word.before.key in _SHORTENED or letter
    return word.gap in (" ", "-", " & ", "&", "+") or (shortened and word.gap in (". ", "."))


def is_proper(term: Term) -> bool:
    """Whether the word, in any case, is the stuff of which names are made."""
    town = "p" in term.flags.lower() and "c" not in term.flags
    return term.strange or term.key in INSTITUTION_WORDS or (not term.harmless and (town or term.frequent))


def preposition(word: Word) -> str:
    """The word that leads to this one, past an article."""
    if word.gap.strip() == "@":
        return "at"
    before = word.before if word.gap in (" ", "\n") else word.prior
    return before.prior.key if before.key in ("the", "our") else before.key


def is_led(word: Word) -> bool:
    """Whether the word is where someone is seen, sent or employed."""
    if word.term.function and word.after.gap != "-":
        return False
    if ":" in word.gap or word.gap == " (":
        return word.before.key in _EMPLOYER_LABELS
    before = preposition(word)
    verbs = _VERBS_OF.get(before, ())
    return before == "at" or (bool(verbs) and any(other.key in verbs for other in word.preceding(6)))


def is_clinical(run: list[Word]) -> bool:
    """An eponym, a medicine, a scale, or a diagnosis in capitals."""
    first, last = run[0], run[-1]
    if any(is_eponym(word) for word in run if word.term.listed or word.term.coined):
        return True
    if any(word.key in INSTITUTIONS for word in run) or (len(run) > 1 and last.key in DISTRICTS):
        return False
    if is_medicine(first) or is_medicine(last) or (len(run) > 1 and last.key in _SCALES):
        return True
    medical = any(word.key in FINDINGS or word.term.medical or word.term.drug for word in run)
    named = preposition(first) in PREPOSITIONS - {"to", "from", "in"} or any(
        word.label or word.term.namelike or word.key in HEADS for word in run
    )
    return medical and len(run) > 1 and not named


def phrases(word: Word) -> list[tuple[str, Word]]:
    """The phrases of up to four words that start here, longest first, as the gazetteer spells them."""
    found, last, text = [], word, ""
    for _ in range(4):
        text += last.key + "s" * (last.possessive == 2)
        found.append((text, last))
        if not is_joined(last.after) or last.after.label:
            break
        last, text = last.after, f"{text} "
    return [*found[::-1], (word.key, word)]


def region_end(word: Word) -> Word | None:
    """The last word of the state, province or country that starts here."""
    return next(
        (last for text, last in phrases(word) if text in REGIONS or "n" in flags().get(text, "")), None
    )


def with_region(last: Word) -> Word:
    """Take in the state or province after a town."""
    word = last.after
    if word.label or word.gap not in (", ", " ", ",") or (word.cased and not word.term.capital):
        return last
    if word.term.text.upper() in _REGION_CODES and not word.term.titled:
        # MS, CT and OR are also a disease, a scan and a word.
        doubtful = (word.term.harmless or word.term.ordinary) and not _closes_address(word)
        return last if doubtful else word
    return next((end for text, end in phrases(word) if text in REGIONS), last)


def _closes_address(code: Word) -> bool:
    if code.after.label == Label.ADDRESS:
        return True
    word = code.term.function and not code.cased
    return code.gap != " " and (code.ends_phrase or (code.next.term.function and not word))


def run_on(first: Word) -> Word:
    """The last of the capitalised words that start here."""
    last = first
    for _ in range(_LONGEST):
        word = last.after
        if (word.gap == "-" == word.after.gap and word.term.text.islower()) or (
            word.key in _LINKS and word.gap == " " and (word.next.term.titled or word.next.key == "la")
        ):  # Stoke-on-Trent
            word = word.after.after if word.next.term.text == "la" else word.after
        if not (is_joined(word) and continues_phrase(word)):
            break
        last = word
    return last


def _is_capitals_noun(word: Word) -> bool:
    verb = word.key.endswith(("ed", "ing", "own", "ly"))
    return word.prior.term.upper and (word.key in INSTITUTION_WORDS or not (word.term.harmless or verb))


def continues_phrase(word: Word) -> bool:
    """Whether the word belongs with the proper noun beside it."""
    term = word.term
    if word.label not in (None, Label.PLACE, Label.ORGANIZATION) or word.is_heading or word.key in _CALENDAR:
        return False
    if term.titled:
        article = word.key == "an" and not word.opens_sentence and word.next.term.titled  # Irish: An Post
        return article or (not term.function and (word.key not in PEOPLE or word.gap == " & "))
    if not term.upper:
        return not word.cased and (term.namelike or word.key in INSTITUTION_WORDS) and not term.harmless
    tied = word.gap in ("-", " & ") and word.before.term.upper
    return term.strange or tied or word.key in HEADS or _is_capitals_noun(word)
