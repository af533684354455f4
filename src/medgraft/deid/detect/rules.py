"""The detectors that need neither a roster nor a model, in order from the surest."""

from medgraft.deid.detect.addresses import find_addresses
from medgraft.deid.detect.ages import find_ages
from medgraft.deid.detect.caseless import find_caseless
from medgraft.deid.detect.completion import complete
from medgraft.deid.detect.contacts import find_phones, find_web_addresses
from medgraft.deid.detect.dates import find_dates
from medgraft.deid.detect.ids import find_cued_ids, find_other_ids
from medgraft.deid.detect.initials import find_initials
from medgraft.deid.detect.institutions import find_institutions
from medgraft.deid.detect.introduced import find_introduced
from medgraft.deid.detect.page import Page
from medgraft.deid.detect.people import find_people
from medgraft.deid.detect.places import find_places
from medgraft.deid.detect.proper_nouns import find_proper_nouns
from medgraft.deid.detect.unexplained import find_unexplained

_PATTERNS = (
    find_web_addresses,
    find_dates,
    find_ages,
    find_addresses,
    find_cued_ids,
    find_phones,
    find_other_ids,
)
_WORDS = (
    find_introduced,
    find_institutions,
    find_places,
    find_people,
    find_proper_nouns,
    find_caseless,
    find_initials,
    find_unexplained,
    complete,
)


def apply_rules(page: Page) -> None:
    """Mark the page. Each step sees what the earlier ones found."""
    for find in _PATTERNS:
        page.add(find(page))
    for mark in _WORDS:
        mark(page)
