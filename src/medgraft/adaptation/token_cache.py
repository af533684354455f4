"""Tokenising a source once, for all epochs and later runs."""

import json
import logging
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from medgraft.adaptation.sources import Concepts, Texts
from medgraft.base.inputs import PathLike
from medgraft.base.outputs import atomic, cache_folder
from medgraft.training.corpus import Corpus, Document
from medgraft.training.runs import fingerprint
from medgraft.training.vocabulary import frequent_words

if TYPE_CHECKING:
    from medgraft.encoder.language_model import LanguageModel

log = logging.getLogger(__name__)


@contextmanager
def tokenised(
    source: Concepts | Texts, model: "LanguageModel", new_words: int, home: PathLike | None
) -> Iterator[tuple[Corpus, list[str]]]:
    """The source's tokens, and the words that were added to `model` for it.

    Tokens spell out their text, so those of notes that were not de-identified are kept only in a `home`
    that the user named.
    """
    with ExitStack() as stack:
        if home is None and source.identifying:
            home = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        folder = Path(home or cache_folder() / "tokens").expanduser()
        folder /= fingerprint(source.content, model.vocabulary_id, new_words)
        if (folder / "words.json").exists():
            log.info("Reusing the tokens in %s.", folder)
            model.add_words(words := json.loads((folder / "words.json").read_bytes()))
        else:
            with atomic(folder) as draft:
                draft.mkdir(mode=0o700)
                words = _write(source, model, new_words, draft)
                (draft / "words.json").write_text(json.dumps(words))
        yield Corpus.open(folder), words


def _write(source: Concepts | Texts, model: "LanguageModel", new_words: int, folder: Path) -> list[str]:
    if not new_words:
        Corpus.write(source.documents(), model.tokenise, folder)
        return []
    # The text is needed twice, and de-identifying it takes far longer than reading it back.
    with tempfile.TemporaryFile("w+", dir=folder) as spool:

        def stored() -> Iterable[Document]:
            spool.seek(0)
            yield from (Document(*json.loads(line)) for line in spool)

        for_words = source.vocabulary_documents(stored())
        spool.writelines(json.dumps([each.segments, each.group]) + "\n" for each in source.documents())
        words = frequent_words(for_words, model.tokenise, new_words)
        model.add_words(words)
        Corpus.write(stored(), model.tokenise, folder)
    return words
