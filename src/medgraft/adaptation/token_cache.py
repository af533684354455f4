"""Tokenising a source once, for all epochs and later runs."""

import json
import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from medgraft.adaptation.sources import Concepts, Texts
from medgraft.base.inputs import PathLike
from medgraft.base.outputs import atomic, cache_folder
from medgraft.training.corpus import Corpus, Document
from medgraft.training.runs import fingerprint, is_main_process
from medgraft.training.vocabulary import frequent_words

if TYPE_CHECKING:
    from medgraft.encoder.language_model import LanguageModel

log = logging.getLogger(__name__)


def tokenised(
    source: Concepts | Texts, model: "LanguageModel", new_words: int, home: PathLike | None
) -> tuple[Corpus, list[str]]:
    """The source's tokens, and the words that were added to `model` for it.

    Tokens spell out their text, so those of notes that were not de-identified are kept only in a `home`
    that the user named.
    """
    if home is None and source.identifying:
        return _tokenise(source, model, new_words)
    folder = Path(home or cache_folder() / "tokens").expanduser()
    folder /= fingerprint(source.content, model.vocabulary_id, new_words)
    if (folder / "words.json").exists():
        log.info("Reusing the tokens in %s.", folder)
        return Corpus.open(folder), model.add_words(json.loads((folder / "words.json").read_bytes()))
    corpus, words = _tokenise(source, model, new_words)
    if is_main_process():
        with atomic(folder) as draft:
            draft.mkdir(mode=0o700)
            corpus.save(draft)
            (draft / "words.json").write_text(json.dumps(words))
    return corpus, words


def _tokenise(source: Concepts | Texts, model: "LanguageModel", new_words: int) -> tuple[Corpus, list[str]]:
    if not new_words:
        return Corpus.of(source.documents(), model.tokenise), []
    # The text is needed twice, and de-identifying it takes far longer than reading it back.
    with tempfile.TemporaryFile("w+") as spool:

        def stored() -> Iterable[Document]:
            spool.seek(0)
            yield from (Document(*json.loads(line)) for line in spool)

        for_words = source.vocabulary_documents(stored())
        spool.writelines(json.dumps([each.segments, each.group]) + "\n" for each in source.documents())
        words = model.add_words(frequent_words(for_words, model.tokenise, new_words))
        return Corpus.of(stored(), model.tokenise), words
