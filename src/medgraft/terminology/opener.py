"""One opener for every release format."""

import logging
import re
from collections.abc import Iterable
from datetime import date

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike, existing, open_text
from medgraft.terminology.model import Terminology
from medgraft.terminology.obo import read_obo

log = logging.getLogger(__name__)


def read_terminology(
    path: PathLike,
    *,
    root: str | None = None,
    add: Iterable[PathLike] | None = (),
    as_of: str | date | None = None,
    language: str | None = None,
    dialect: str | None = None,
) -> Terminology:
    """Read a release."""
    file = existing(path)
    if add or as_of or language or dialect:
        raise MedgraftError(f"{file} is not RF2, so leave out --add, --as-of, --language and --dialect.")
    with open_text(file) as stream:
        text = stream.read()
    if not re.search(r"^\s*\[Term\]", text, re.MULTILINE):
        raise MedgraftError(f"{file} is not an OBO file.")
    terminology = Terminology.from_contents(read_obo(text, file), file.name)
    for problem in terminology.problems:
        log.warning("%s: %s", file.name, problem)
    return terminology.under(root) if root else terminology
