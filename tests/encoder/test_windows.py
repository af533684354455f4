import pytest
import torch

from medgraft.encoder import windows
from medgraft.encoder.windows import WindowedEncoder


@pytest.mark.parametrize("words", [1, 62, 63, 124, 3000])
def test_every_token_gets_the_vector_of_its_own_window(tiny_encoder, words):
    encoder = WindowedEncoder(tiny_encoder, device="cpu")
    tokens = encoder.tokenise(" ".join(["kidney", "cyst", "liver"][n % 3] for n in range(words)))
    assert len(tokens.ids) == words and encoder.span == 62
    parts = torch.from_numpy(tokens.ids).split(62)
    marked = (torch.tensor([[2, *part, 3]]) for part in parts)
    expected = torch.cat([encoder.model(ids).last_hidden_state[0, 1:-1] for ids in marked])
    torch.testing.assert_close(encoder([tokens])[0], expected, atol=1e-4, rtol=0)
    torch.testing.assert_close(encoder.frozen(tokens).float(), expected, atol=0.1, rtol=0)


def test_long_batches_give_the_same_gradients_in_less_memory(tiny_encoder, monkeypatch):
    encoder = WindowedEncoder(tiny_encoder, device="cpu")
    texts = [encoder.tokenise("kidney cyst " * 100), encoder.tokenise("")]
    weight = encoder.model.encoder.layer[0].intermediate.dense.weight
    slopes = []
    for limit in (10**6, 1):
        monkeypatch.setattr(windows, "_MOST_REMEMBERED", limit)
        slopes.append(torch.autograd.grad(torch.cat(encoder(texts))[:, 0].sum(), weight))
    torch.testing.assert_close(*slopes, atol=1e-4, rtol=1e-4)
