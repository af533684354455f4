import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file
from tokenizers import ByteLevelBPETokenizer

from medgraft import MedgraftError
from medgraft.encoder import packed
from medgraft.encoder.cross_encoder import CrossEncoder
from medgraft.encoder.embedding import Encoder
from medgraft.encoder.language_model import LanguageModel
from medgraft.encoder.pairs import Template

TEXTS = ["chronic kidney cyst type 2", "ear", "acute skin ulcer of the left ear"]
SHAPE = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}


def old_bert(folder, tiny_encoder):
    """As BlueBERT was published: no model type, a bare vocabulary, 16-bit weights with the early names."""
    config = transformers.BertConfig.from_pretrained(tiny_encoder)
    weights = transformers.BertForPreTraining(config).half().state_dict()
    renamed = {
        k.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): v
        for k, v in weights.items()
    }
    torch.save(renamed, folder / "pytorch_model.bin")
    kept = [*SHAPE, "vocab_size", "max_position_embeddings"]
    (folder / "config.json").write_text(json.dumps({name: getattr(config, name) for name in kept}))
    vocabulary = transformers.AutoTokenizer.from_pretrained(tiny_encoder).get_vocab()
    (folder / "vocab.txt").write_text("\n".join(sorted(vocabulary, key=vocabulary.get)) + "\n")
    return weights


@pytest.fixture(scope="module", params=["bert", "old", "roberta", "modernbert", "distilbert"])
def folder(request, tiny_encoder, tmp_path_factory):
    """Each kind of checkpoint. All but the old one lack both heads."""
    folder, kind = tmp_path_factory.mktemp(request.param), request.param
    torch.manual_seed(0)
    if kind == "bert":
        return tiny_encoder
    if kind == "old":
        old_bert(folder, tiny_encoder)
        return folder
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_encoder)
    if kind != "distilbert":
        learner = ByteLevelBPETokenizer()
        learner.train_from_iterator(TEXTS * 2, special_tokens=["<s>", "<pad>", "</s>", "<unk>", "<mask>"])
        model = json.loads(learner.to_str())["model"]
        tokenizer = transformers.RobertaTokenizer(
            vocab=model["vocab"], merges=[tuple(m) for m in model["merges"]]
        )
    ids = {
        f"{role}_token_id": getattr(tokenizer, f"{role}_token_id")
        for role in ("pad", "cls", "sep", "bos", "eos")
    }
    shape = {"dim": 32, "n_layers": 1, "n_heads": 2, "hidden_dim": 64} if kind == "distilbert" else SHAPE
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(tokenizer), **shape, **ids)
    config.type_vocab_size, config.max_position_embeddings = 1, 66
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@torch.no_grad()
def test_skipping_padding_and_unmasked_tokens_changes_no_result(folder):
    model = LanguageModel(folder)
    joined = [model.template.join(tokens, tokens[:1], 60) for tokens in model.tokenise(TEXTS)]
    ids, types = zip(*joined, strict=True)
    expected = []
    for one, segments in joined:
        extra = {"token_type_ids": torch.tensor(segments)[None]} if model.next_head is None else {}
        expected.append(model.model(torch.tensor(one)[None], **extra)[0][0])
    wanted = [0, 3, 9, sum(map(len, ids)) - 1]
    logits = model.word_logits(packed.states(model.base, ids, wanted, types))
    torch.testing.assert_close(logits, torch.cat(expected)[wanted], atol=1e-5, rtol=1e-4)


def test_pairs_are_laid_out_as_the_tokenizer_would(folder):
    model = LanguageModel(folder)
    ids, _ = model.template.join(*model.tokenise(TEXTS[:2]), 60)
    assert ids.tolist() == model.tokenizer(*TEXTS[:2])["input_ids"]
    assert model.tokenizer.sep_token_id not in model.tokenise([f"a {model.tokenizer.sep_token} b"])[0]


def test_new_words_and_both_heads_survive_saving(folder, tmp_path):
    model = LanguageModel(folder)
    (pieces,) = model.tokenise([" nephrosis"])
    expected = model.base.get_input_embeddings().weight[pieces].mean(dim=0).detach()
    model.add_words(["nephrosis"])
    model.save(tmp_path)
    loaded = LanguageModel(tmp_path, seed=5)

    ((_, token),) = loaded.tokenise(["ear nephrosis"])
    assert token not in loaded.tokenise(["hydronephrosis"])[0]
    torch.testing.assert_close(loaded.base.get_input_embeddings().weight[token], expected)
    states = torch.randn(2, 32)
    torch.testing.assert_close(loaded.word_logits(states), model.word_logits(states))
    odds = [CrossEncoder(each, 128).log_odds(TEXTS, TEXTS[::-1]) for each in (model, loaded)]
    np.testing.assert_array_equal(*odds)
    assert Encoder(tmp_path).embed(["nephrosis", "ear " * 200]).shape == (2, 32)
    assert transformers.AutoModelForMaskedLM.from_pretrained(tmp_path).config.vocab_size == len(
        loaded.tokenizer
    )


def test_an_old_checkpoint_keeps_its_weights_and_its_words(tiny_encoder, tmp_path):
    weights = old_bert(tmp_path, tiny_encoder)
    (tmp_path / "config.json").rename(tmp_path / "bert_config.json")
    model = LanguageModel(tmp_path)
    assert all(torch.equal(value, weights[name].float()) for name, value in model.model.state_dict().items())
    assert model.tokenizer.tokenize("Kidney cyst") == ["kidney", "cyst"]
    vocabulary = tmp_path / "vocab.txt"
    vocabulary.write_text(vocabulary.read_text().replace("liver", "Kidney"))
    assert LanguageModel(tmp_path).tokenizer.tokenize("Kidney cyst") == ["Kidney", "cyst"]


def test_missing_encoder_weights_are_not_made_up(tiny_encoder, tmp_path):
    shutil.copytree(tiny_encoder, folder := tmp_path / "encoder")
    weights = load_file(folder / "model.safetensors")
    save_file({k: v.clone() for k, v in weights.items() if "query" not in k}, folder / "model.safetensors")
    for kind in (Encoder, LanguageModel):
        with pytest.raises(MedgraftError, match="lacks weights"):
            kind(folder)


def test_dropout_keeps_its_rate_and_the_mean():
    dropped = packed._dropout(torch.ones(200_000), torch.nn.Dropout(0.1))
    assert (dropped == 0).float().mean() == pytest.approx(0.1, abs=0.005)
    assert dropped.mean() == pytest.approx(1, abs=0.005)


@torch.no_grad()
def test_training_attention_hides_padding_too(tiny_encoder, monkeypatch):
    model = LanguageModel(tiny_encoder)
    expected = packed.states(model.base, tokens := model.tokenise(TEXTS))
    monkeypatch.setattr(packed, "_dropout", lambda values, _: values)
    monkeypatch.setattr(packed, "_SCORES_IN_CACHE", 1)
    torch.testing.assert_close(packed.states(model.train().base, tokens), expected)


@given(st.integers(0, 40), st.integers(0, 40), st.integers(5, 50))
def test_a_pair_fills_its_cap_and_loses_only_from_the_longer(first, second, cap):
    ids, types = Template([1], [2], [3]).join([7] * first, [8] * second, cap)
    kept = [(ids == 7).sum(), (ids == 8).sum()]
    assert len(ids) == min(cap, first + second + 3)
    assert min(kept) == min(first, second, (cap - 3) // 2) or sum(kept) == first + second
    assert types.sum() == kept[1] + 1
