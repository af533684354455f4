import shutil

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from medgraft import MedgraftError
from medgraft.encoder.batches import token_batches
from medgraft.encoder.devices import choose_device
from medgraft.encoder.embedding import Encoder

TEXTS = ["kidney cyst", "chronic liver abscess type 2", "", "eye", "kidney cyst", "very long " * 500]


@pytest.fixture(scope="module")
def encoder(tiny_encoder):
    return Encoder(tiny_encoder, device="cpu")


@given(st.lists(st.integers(1, 200)), st.integers(1, 500))
def test_batches_hold_every_text_once_within_the_budget(lengths, budget):
    batches = list(token_batches(lengths, budget))
    assert sorted(row for batch in batches for row in batch) == list(range(len(lengths)))
    assert all(
        len(batch) == 1 or len(batch) * max(lengths[row] for row in batch) <= budget for batch in batches
    )


def test_batching_does_not_change_a_vector(encoder):
    alone = np.vstack([encoder.embed([text]) for text in TEXTS])
    np.testing.assert_allclose(encoder.embed(TEXTS), alone, atol=1e-5)
    assert ((encoder.embed(TEXTS, exact=False) * alone).sum(axis=1) > 0.995).all()


@pytest.mark.parametrize("pooling", ["mean", "cls"])
def test_pooling_follows_the_folder_and_survives_saving(tiny_encoder, tmp_path, pooling):
    folder = shutil.copytree(tiny_encoder, tmp_path / "given")
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(f'{{"pooling_mode_{pooling}_token": true}}')
    Encoder(folder).save(tmp_path / "saved")
    tokens = transformers.AutoTokenizer.from_pretrained(folder)(TEXTS[1], return_tensors="pt")
    states = transformers.AutoModel.from_pretrained(folder)(**tokens).last_hidden_state[0].detach()
    expected = torch.nn.functional.normalize(states[0] if pooling == "cls" else states.mean(dim=0), dim=0)
    np.testing.assert_allclose(Encoder(tmp_path / "saved").embed(TEXTS)[1], expected, atol=1e-4)


def test_a_folder_without_a_vocabulary_or_weights_is_refused(tiny_encoder, tmp_path):
    for lacking in ("tokenizer*", "model*"):
        folder = shutil.copytree(
            tiny_encoder, tmp_path / lacking[:-1], ignore=shutil.ignore_patterns(lacking)
        )
        with pytest.raises(MedgraftError, match="tokenizer"):
            Encoder(folder)


@pytest.mark.parametrize(
    ("cuda", "mps", "best"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_the_best_device_is_chosen(monkeypatch, cuda, mps, best):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert choose_device().type == best
    with pytest.raises(MedgraftError, match="no device 'tpu'"):
        choose_device("tpu")
