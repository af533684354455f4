"""MS-BERT's placeholders: for each kind of identifier, one token of the encoder that no note holds."""

from collections.abc import Container, Mapping

from medgraft.base.errors import MedgraftError
from medgraft.deid.detect.known import Known, name_keys
from medgraft.deid.replace.surrogates import describe
from medgraft.deid.spans import Label

# The paper's choice comes first, then what to use if the corpus or the encoder rules it out.
CANDIDATES = {
    "female first names": (
        "Lucie",
        "Matilda",
        "Cordelia",
        "Isolde",
        "Ophelia",
        "Henrietta",
        "Minerva",
        "Eugenia",
    ),
    "male first names": (
        "Ezekiel",
        "Cornelius",
        "Horatio",
        "Augustus",
        "Ignatius",
        "Tobias",
        "Leopold",
        "Octavian",
    ),
    "surnames": (
        "Salamanca",
        "Zaragoza",
        "Valladolid",
        "Habsburg",
        "Medici",
        "Bonaparte",
        "Romanov",
        "Cromwell",
    ),
    "dates": ("2010s", "2000s", "1890s", "1880s", "1870s", "1860s", "1850s", "1840s"),
    "ids": ("999", "911", "747", "737", "1689", "1679", "1661", "1649"),
    "phones": ("1718", "1719", "1717", "1716", "1714", "1713", "1712", "1711"),
    "times": ("1610", "1611", "1612", "1609", "1608", "1607", "1605", "1604"),
    "addresses": ("silesia", "pomerania", "moravia", "bohemia", "galicia", "saxony", "prussia", "bavaria"),
    "hospitals": ("troy", "sparta", "carthage", "babylon", "byzantium", "thebes", "camelot", "atlantis"),
}
ALL = [word for options in CANDIDATES.values() for word in options]
KEYS = frozenset(map(str.lower, ALL))
_KINDS = {
    Label.DATE: "dates",
    Label.TIME: "times",
    Label.PHONE: "phones",
    Label.ADDRESS: "addresses",
    Label.PLACE: "addresses",
    Label.ORGANIZATION: "hospitals",
}


def choose(vocabulary: Container[str], in_corpus: Container[str], encoder: str) -> dict[str, str]:
    chosen = {}
    for kind, options in CANDIDATES.items():
        free = [word for word in options if word in vocabulary and word.lower() not in in_corpus]
        if not free:
            raise MedgraftError(
                f"No placeholder for {kind} is both one token of '{encoder}' and absent from the notes; "
                "choose another --encoder, or --style tags."
            )
        chosen[kind] = free[0]
    return chosen


def placeholder(chosen: Mapping[str, str], known: Known, sex: str | None, label: Label, text: str) -> str:
    """`sex` is the patient's, for a first name whose own the lists do not give."""
    if label != Label.NAME:
        return chosen[_KINDS.get(label, "ids")]
    names = [describe(key, known) for key in name_keys(text) if len(key) > 1]
    given = next((name for name in names if name.role == "given"), None)
    first = (
        [chosen["male first names" if (given.sex or sex) == "M" else "female first names"]] if given else []
    )
    alone = given and len(names) == 1
    return " ".join(first if alone else [*first, chosen["surnames"]])
