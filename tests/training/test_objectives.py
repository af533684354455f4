import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import medgraft
from medgraft.encoder.language_model import LanguageModel
from medgraft.training.corpus import Corpus, Document
from medgraft.training.documents import concept_documents
from medgraft.training.objectives import Objectives
from medgraft.training.vocabulary import frequent_words


def letters(texts):
    return [[ord(letter) for letter in text.strip()] for text in texts]


@pytest.fixture(scope="module")
def task(toy_releases, tiny_encoder):
    model = LanguageModel(tiny_encoder)
    corpus = Corpus.of(concept_documents(medgraft.read_terminology(toy_releases[1])), model.tokenise)
    return Objectives(model, corpus, paired=True, batch_size=16, max_tokens=128)


def test_a_concepts_document_is_its_parents_itself_and_its_children(toy_releases):
    documents = [
        list(each.segments) for each in concept_documents(medgraft.read_terminology(toy_releases[1]))
    ]
    assert ["kidney disorder", "kidney cyst", "acute kidney cyst, chronic kidney cyst"] in documents
    assert ["kidney disorder", "kidney tumour"] in documents


@given(st.lists(st.text("ab", max_size=40), max_size=6), st.integers(1, 12))
def test_windows_hold_every_token_once(tmp_path_factory, texts, size):
    Corpus.of([Document([text]) for text in texts], letters).save(folder := tmp_path_factory.mktemp("corpus"))
    corpus = Corpus.open(folder)
    pieces = [corpus.tokens[start:end] for _, start, end in corpus.windows(size)]
    assert all(0 < len(piece) <= size for piece in pieces)
    assert "".join(chr(token) for piece in pieces for token in piece) == "".join(texts)


@pytest.mark.parametrize("last", [1, 2, 6])
def test_a_patient_is_held_out_whole_but_never_one_who_has_most_notes(tiny_encoder, last):
    model = LanguageModel(tiny_encoder)
    corpus = Corpus.of(
        [Document(["kidney cyst " * 50], f"p{min(n // 2, last)}") for n in range(40)], model.tokenise
    )
    task = Objectives(model, corpus, paired=False, batch_size=4, max_tokens=512)
    assert len(task.held_out) * 19 == len(task.training_examples)
    assert set(task.held_out[:, 0]).isdisjoint(task.training_examples[:, 0])


def test_fifteen_percent_of_the_words_are_chosen_and_most_are_masked(task):
    rng, tokenizer = np.random.default_rng(0), task.model.tokenizer
    ids = np.concatenate(task.inputs(np.tile(task.training_examples, (8, 1)), rng)[0])
    masked, chosen = task.mask(ids, rng)
    words = ~np.isin(ids, [tokenizer.cls_token_id, tokenizer.sep_token_id])
    assert words[chosen].all()
    assert len(chosen) / words.sum() == pytest.approx(0.15, abs=0.001)
    assert (masked[chosen] == tokenizer.mask_token_id).mean() == pytest.approx(0.8, abs=0.03)
    assert np.array_equal(np.delete(masked, chosen), np.delete(ids, chosen))


def test_half_the_second_segments_are_the_real_ones(task):
    sequences, _, is_next = task.inputs(task.training_examples, np.random.default_rng(0))
    assert is_next.mean() == pytest.approx(0.5, abs=0.1)
    texts = [task.model.tokenizer.decode(ids) for ids in sequences]
    assert all(text.count("[SEP]") == 2 for text in texts)
    # In the toy terminology, a concept shares its site with its parent.
    sides = [[set(side.split()) for side in text.split("[SEP]")[:2]] for text in texts]
    assert all(first & second for (first, second), real in zip(sides, is_next, strict=True) if real)


def test_a_new_word_needs_five_patients_lower_case_and_several_contexts():
    documents = [Document([f"{n} ocrelizumab, {n} Quillfeather, by jbrannigan"], f"p{n}") for n in range(5)]
    documents += [Document([f"{n} zanzibar"], f"p{n % 4}") for n in range(50)]
    documents += [Document([f"{n} nameless"]) for n in range(9)]
    assert frequent_words(documents, letters, 10) == ["ocrelizumab"]
