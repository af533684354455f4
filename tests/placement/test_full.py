import numpy as np
import pytest

import medgraft
from medgraft import Placer, Request
from medgraft.encoder.embedding import Encoder
from medgraft.placement.full.tuning import FindParent, tune

REQUESTS = [
    "liver cyst",
    Request("heart ulcer", definition="A heart disorder that shows as ulcer."),
    "kidney cyst",
]


@pytest.fixture(scope="module")
def old(toy_releases):
    return medgraft.read_terminology(toy_releases[0])


@pytest.fixture(scope="module")
def full(old, tiny_encoder):
    return Placer.fit(old, encoder=tiny_encoder, recipe="full")


def test_it_places_and_verifies(full, placer):
    cyst, ulcer, existing = full.place_all(REQUESTS)
    assert [each.parents[0].name for each in (cyst, ulcer)] == ["liver disorder", "heart disorder"]
    assert not any("kidney cyst" in parent.name for parent in existing.parents)
    assert cyst.parents != placer.place_all(REQUESTS)[0].parents
    verdicts = full.verify([("liver disorder", "liver cyst"), ("ear disorder", "liver cyst")])
    assert [each.is_a for each in verdicts] == [True, False]
    assert full.under("liver disorder").place("liver cyst").parents[0].name == "liver disorder"


def test_saving_changes_no_answer(full, tmp_path):
    full.save(tmp_path / "m")
    loaded = Placer.load(tmp_path / "m")
    assert list(loaded.place_all(REQUESTS)) == list(full.place_all(REQUESTS))
    assert (loaded.settings.recipe, [each["epoch"] for each in loaded.history]) == ("full", [1, 2, 3, 4])


def test_tuning_spares_the_original_encoder_and_the_held_out_concepts(old, tiny_encoder, monkeypatch):
    encoder, names = Encoder(tiny_encoder), old.table["name"].to_list()
    vectors, seen, tokenise = encoder.embed(names), set(), Encoder.tokenise
    held_out = np.array(["kidney" in name for name in names])
    monkeypatch.setattr(
        Encoder, "tokenise", lambda self, texts, n: seen.update(texts) or tokenise(self, texts, n)
    )
    tuned, *_ = tune(encoder, old, names, vectors, held_out, 0)
    assert "ear disorder" in seen
    assert not any("kidney" in text for text in seen)
    assert np.array_equal(encoder.embed(names), vectors)
    assert not np.array_equal(tuned.embed(names), vectors)
    assert (
        FindParent(encoder, old, names, vectors, ~np.zeros_like(held_out)).batches(np.random.default_rng(0))
        == []
    )


def test_a_terminology_of_two_concepts(tiny_encoder, tmp_path):
    (tmp_path / "t.csv").write_text("id,name,parent\nA,disorder,\nB,ear disorder,A\n")
    for recipe in ("full", "paper"):
        placer = Placer.fit(
            medgraft.read_terminology(tmp_path / "t.csv"), encoder=tiny_encoder, recipe=recipe
        )
        assert {parent.id for parent in placer.place("ear cyst").parents} == {"A", "B"}
        assert placer.verify([("A", "ear cyst")])[0].probability is not None
        assert len(placer.audit()) == 1
