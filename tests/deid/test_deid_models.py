"""With tiny real BERT folders, made here."""

import pytest
import torch
from transformers import BertConfig, BertForTokenClassification, BertTokenizer

from medgraft import Deidentifier, MedgraftError, read_notes
from medgraft.deid.replace.placeholders import CANDIDATES


def bert(folder, words, tagged=(), labels=("O", "B-PER")):
    """A model without layers, which gives the second label to the `tagged` words."""
    vocabulary = {word: i for i, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])}
    sizes = {
        "hidden_size": 2,
        "num_hidden_layers": 0,
        "num_attention_heads": 1,
        "max_position_embeddings": 34,
    }
    model = BertForTokenClassification(
        BertConfig(vocab_size=len(vocabulary), id2label=dict(enumerate(labels)), **sizes)
    )
    with torch.no_grad():
        vectors = [[0.0, 9.0] if word in tagged else [9.0, 0.0] for word in vocabulary]
        model.bert.embeddings.word_embeddings.weight.copy_(torch.tensor(vectors))
        model.classifier.weight.copy_(torch.eye(2))
    model.save_pretrained(folder)
    BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    return str(folder)


def test_a_token_classifier_adds_to_the_rules_but_leaves_eponyms(tmp_path):
    model = bert(tmp_path, ["pebble", "babinski"], tagged=["pebble", "babinski"])
    text = "walks well. " * 40 + "Pebble in with Dr Lee. Babinski present."
    assert "Pebble in" in Deidentifier(style="tags").deidentify_text(text).text
    result = Deidentifier(style="tags", model=model).deidentify_text(text)
    assert result.text.endswith("well. [NAME] in with Dr [NAME]. Babinski present.")


@pytest.mark.parametrize(("label", "expected"), [("B-PER", "a pebble"), ("B-SSN", "a [ID]")])
def test_only_a_model_of_proper_nouns_skips_plain_sentences(tmp_path, label, expected):
    model = bert(tmp_path, ["pebble"], tagged=["pebble"], labels=("O", label))
    result = Deidentifier(style="tags", model=model).deidentify_text("She fell on a pebble")
    assert result.text.endswith(expected)


def test_a_model_that_tags_nothing_is_refused(tmp_path):
    with pytest.raises(MedgraftError, match="not a token classifier"):
        Deidentifier(model=bert(tmp_path, ["a"], labels=("LABEL_0", "LABEL_1")))


def test_placeholders_are_in_the_vocabulary_and_not_in_the_corpus(tmp_path):
    vocabulary = [word.lower() for options in CANDIDATES.values() for word in options if word != "1718"]
    (tmp_path / "r.csv").write_text("patient_id,first_name,last_name,sex\na,Kim,Okafor,M\nb,Kim,Lee,F\n")
    texts = {
        "a": "Kim Okafor, 3 May 2020 at 10:30, Mercy Hospital, 416-555-0110",
        "b": "Kim Lee, MRN 4471. Dial 999.",
    }
    notes = read_notes([{"patient_id": patient, "text": text} for patient, text in texts.items()])
    deidentifier = Deidentifier(
        tmp_path / "r.csv", style="placeholders", encoder=bert(tmp_path / "m", vocabulary)
    )
    assert [note.text for note in deidentifier.deidentify(notes)] == [
        "Ezekiel Salamanca, 2010s at 1610, troy, 1719",
        "Lucie Salamanca, MRN 911. Dial 999.",
    ]


def test_an_encoder_without_placeholders_is_refused(tmp_path):
    with pytest.raises(MedgraftError, match="No placeholder for female first names"):
        Deidentifier(style="placeholders", encoder=bert(tmp_path, ["a"])).deidentify_text("x")
