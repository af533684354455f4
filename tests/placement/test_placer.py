import json
import re
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import medgraft
from medgraft import MedgraftError, Placer
from medgraft.placement import Request, evaluate_placement
from medgraft.placement.trial import without
from medgraft.terminology import Terminology


def names(links):
    return [link.name for link in links]


@pytest.mark.parametrize(
    ("name", "parent"),
    [
        ("liver cyst", "liver disorder"),
        ("acute heart cyst", "heart cyst"),
        ("chronic kidney cyst type 3", "chronic kidney cyst"),
    ],
)
def test_the_right_parent_comes_first(placer, name, parent):
    first, second = placer.place(name).parents[:2]
    assert first.name == parent
    assert 1 >= first.probability > 0.5 > second.probability


def test_the_reason_is_the_most_similar_children(placer):
    reasons = placer.place("acute liver cyst of childhood").parents
    assert len(reasons) == 10
    for parent in reasons:
        children = {placer.terminology[id].name for id in placer.terminology[parent.id].children}
        assert set(parent.similar_children) <= children
        assert len(parent.similar_children) == min(3, len(children))
    assert (
        placer.place("chronic kidney cysts, recurrent").parents[0].similar_children[0].startswith("chronic")
    )


@pytest.mark.parametrize(
    "detail",
    [{"definition": "A spleen disorder that shows as cyst."}, {"synonyms": ["cyst affecting spleen"]}],
)
def test_details_help_a_name_that_says_nothing(placer, detail):
    def belief(**details):
        return {p.name: p.probability for p in placer.place("Qwerty syndrome", top=200, **details).parents}[
            "spleen disorder"
        ]

    assert belief(**detail) > 2 * belief()


def test_more_suggestions_only_add_to_the_end(placer):
    few, all_ = (placer.place("liver cyst", top=count).parents for count in (3, 500))
    assert names(few) == names(all_[:3])
    assert len(set(names(all_))) == len(placer.terminology)
    assert [p.probability for p in all_] == sorted((p.probability for p in all_), reverse=True)


@settings(max_examples=15)
@given(
    st.lists(st.text(max_size=12) | st.sampled_from(["liver cyst", "acute liver cyst", "of the"]), max_size=6)
)
def test_every_request_gets_its_row(placer, batch):
    placements = placer.place_all(Request(name, str(row)) for row, name in enumerate(batch))
    assert [each.id for each in placements] == [str(row) for row in range(len(batch))]
    assert all(bool(each.parents) == bool(each.proposal.parents) != bool(each.problem) for each in placements)
    json.dumps([each.to_dict() for each in placements], allow_nan=False)


def test_the_order_of_a_batch_makes_no_difference(placer):
    batch = ["liver cyst", "acute liver cyst", "eye injury", "acute heart cyst"]
    forwards, backwards = placer.place_all(batch, top=3), placer.place_all(batch[::-1], top=3)[::-1]
    assert [names(each.parents) for each in forwards] == [names(each.parents) for each in backwards]


def test_a_parent_may_be_another_request(placer):
    child, parent = placer.place_all(["acute spleen cyst", "spleen cyst"])
    assert [(link.id, link.new) for link in child.proposal.parents] == [("new:spleen cyst", True)]
    assert names(parent.proposal.parents) == ["spleen disorder"]


def test_existing_concepts_move_under_a_new_grouping(placer):
    whole = placer.terminology

    earlier = without(whole, (whole.table["name"] == "lung tumour").to_numpy(), 0).old
    assert set(names(placer.update(earlier).place("lung tumour").proposal.children)) == {
        "acute lung tumour",
        "chronic lung tumour",
    }


@pytest.mark.parametrize("name", ["Lung Tumor", "tumours of the lung", "tumor affecting lung"])
def test_a_duplicate_is_found(placer, name):
    placement = placer.place(name)
    assert placement.duplicates[0].name == "lung tumour"
    assert placement.duplicate_of == placement.duplicates[0].id


def test_an_existing_name_is_not_put_under_itself(placer):
    assert names(placer.place("lung tumour").parents)[0] == "lung disorder"


@pytest.mark.parametrize("name", ["chronic kidney cyst type 3", "left kidney cyst"])
def test_another_type_or_side_is_no_duplicate(placer, name):
    assert all(duplicate.probability < 0.5 for duplicate in placer.place(name).duplicates)


def test_retired_concepts_are_duplicates_too(placer):
    replaced, gone = (each.duplicates[0] for each in placer.place_all(["Renal boil", "dropsy"]))
    assert (replaced.name, replaced.retired, "T:9000" in replaced.reason) == ("kidney abscess", False, True)
    assert (gone.id, gone.retired) == ("T:9001", True)


def test_duplicates_within_a_batch(placer):
    batch = ["liver cyst", "Cyst of liver", "liver cyst", "left eye injury", "right eye injury"]
    placements = placer.place_all(batch)
    assert [each.duplicate_of for each in placements] == [
        None,
        "new:liver cyst",
        "new:liver cyst",
        None,
        None,
    ]
    assert placements[2].parents == placements[0].parents


@pytest.mark.parametrize("written", ["T:0002", "Liver Disorder", "liver disorder (T:0002)", "T:0002 ! liver"])
def test_a_requested_parent_is_scored_like_ours(placer, written):
    placement = placer.place("liver cyst", parent=f"{written}|chronic ear tumour")
    assert names(placement.requested_parents) == ["liver disorder", "chronic ear tumour"]
    assert placement.requested_parents[0].probability == placement.parents[0].probability
    assert placement.requested_parents[1].probability < 0.05


def test_a_requested_parent_may_be_in_the_batch_or_unknown(placer):
    batch = [Request("spleen cyst", "r1", parent="no such"), Request("acute spleen cyst", parent="r1")]
    first, second = placer.place_all(batch)
    assert "no such" in first.problem and first.parents
    assert [link.id for link in second.requested_parents] == ["new:spleen cyst"]


def test_semantic_tags_and_primitive_ancestors(placer):
    old = placer.terminology
    table = old.table.with_columns(
        semantic_tag=np.array(["disorder"] * len(old)), primitive=old.table["name"].str.ends_with("disorder")
    )
    tagged = placer.with_labels_of(Terminology(old.release, table, old.hierarchy.edges, old.retired))
    proposal = tagged.place("acute heart cyst (disorder)").proposal
    assert names(proposal.parents) == ["heart cyst"]
    assert (proposal.semantic_tag, proposal.primitive_ancestors) == (
        "disorder",
        (old.find("heart disorder").id,),
    )


def test_a_moved_model_gives_the_same_answers(placer, model, tmp_path):
    batch = ["liver cyst", "acute liver cyst", "lung tumor"]
    loaded = Placer.load(shutil.copytree(model, tmp_path / "carried [1]"))
    assert list(loaded.place_all(batch)) == list(placer.place_all(batch))
    assert (loaded.terminology.release.version, loaded.settings) == ("old", placer.settings)


def test_moving_to_a_new_release_embeds_only_new_names(placer, toy_releases, monkeypatch):
    embedded, embed = [], placer.encoder.embed
    monkeypatch.setattr(
        placer.encoder, "embed", lambda texts, **how: embedded.extend(texts) or embed(texts, **how)
    )
    new = medgraft.read_terminology(toy_releases[1])
    updated = placer.update(new)
    every_name = new.table["name"].to_list()
    assert set(embedded) & set(every_name) == set(every_name) - set(placer.terminology.table["name"])
    np.testing.assert_allclose(updated.vectors, embed(every_name), atol=0.02)


def test_evaluation(placer, toy_releases):
    result = evaluate_placement(placer, medgraft.read_terminology(toy_releases[1]))
    assert (result.submitted, result.scored) == (10, 8)
    ours, *baselines = result.rankings
    assert all(ours.hits_at_1.value > other.hits_at_1.value for other in baselines)
    assert ours.mrr.low <= ours.mrr.value <= ours.mrr.high
    assert result.curation.proposal.f1 > 0.8
    assert result.to_frame().shape == (12, 5)


def test_releases_in_the_wrong_order_are_refused(toy_releases):
    with pytest.raises(MedgraftError, match="older release first"):
        evaluate_placement(*map(medgraft.read_terminology, reversed(toy_releases)))


@pytest.mark.parametrize(
    "parents", [{"b": "a"}, {"a": "b", "b": "a"}, {"a": "c", "b": "a", "c": "b", "d": "gone"}]
)
def test_the_smallest_hierarchies_train_cycles_and_all(tmp_path, tiny_encoder, parents):
    stanzas = [
        f"[Term]\nid: X:{id}\nname: {id} cyst\n" + (f"is_a: X:{parents[id]}\n" if id in parents else "")
        for id in sorted({"a", *parents})
    ]
    (tmp_path / "x.obo").write_text("\n".join(stanzas))
    small = Placer.fit(medgraft.read_terminology(tmp_path / "x.obo"), encoder=tiny_encoder)
    assert all(each.parents and each.proposal.parents for each in small.place_all(["acute b cyst", "eye"]))


def test_a_shared_synonym_does_not_merge_left_and_right(placer):
    sides = [Request(f"{side} eye injury", synonyms=["eye injury"]) for side in ("left", "right")]
    assert [each.duplicate_of for each in placer.place_all([*sides, "eye injury"])] == [None] * 3


def test_another_semantic_tag_is_another_concept(placer):
    old = placer.terminology
    tags = np.where(old.table["name"] == "lung tumour", "finding", "disorder")
    table = old.table.with_columns(semantic_tag=tags)
    tagged = placer.with_labels_of(Terminology(old.release, table, old.hierarchy.edges, old.retired))
    placements = tagged.place_all(["lung tumour (finding)", "lung tumour (disorder)"])
    assert [each.duplicate_of for each in placements] == [old.find("lung tumour").id, None]


def test_a_model_is_as_readable_as_any_other_file(model):
    assert len({path.stat().st_mode for path in model.rglob("*") if path.is_file()}) == 1


def test_saved_rankers_fit_the_features_of_their_format(model):
    """If this fails, stored models would stop working: raise the format number and write a migration."""
    trees = json.loads((model / "rankers/trees.json").read_text())
    widths = [
        re.search(r"max_feature_idx=(\d+)", trees[name][0])[1]
        for name in ("parents", "proposal", "duplicates")
    ]
    assert (json.loads((model / "medgraft.json").read_text())["format"], widths) == (2, ["111", "7", "68"])
