import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medgraft import read_terminology
from medgraft.terminology import Release, Terminology
from medgraft.terminology.hierarchy import Hierarchy, row

SIZE = 7
graphs = st.lists(
    st.tuples(st.integers(0, SIZE - 1), st.integers(0, SIZE - 1)).filter(lambda e: e[0] != e[1]), max_size=12
)


@given(graphs, st.sets(st.integers(0, SIZE - 1)))
def test_the_hierarchy_matches_a_plain_closure_even_with_cycles(edges, chosen):
    hierarchy, closure = Hierarchy(SIZE, np.array(edges).reshape(-1, 2)), set(edges)
    for middle in range(SIZE):
        closure |= {(a, d) for a, b in closure for c, d in closure if b == c == middle}
    assert sorted(map(tuple, hierarchy.edges.tolist())) == sorted(set(edges))
    for node in range(SIZE):
        above, below = {b for a, b in closure if a == node}, {a for a, b in closure if b == node} | {node}
        assert hierarchy.above([node]) == above and set(row(hierarchy.lineage, node)) == above | {node}
        assert set(hierarchy.below(node)) == set(row(hierarchy.subtrees, node)) == below
        assert hierarchy.sizes_below(np.array([node])).tolist() == [len(below)]
    assert {node for cycle in hierarchy.cycles() for node in cycle} == {a for a, b in closure if a == b}
    assert set(hierarchy.roots()) == set(range(SIZE)) - {a for a, _ in edges}
    general = {b for a, b in closure if a in chosen and (b, a) not in closure}
    assert hierarchy.most_specific(chosen) == sorted(chosen - general)


@pytest.mark.parametrize(
    "text", ["T:02", " t_02 ", "<http://purl.obolibrary.org/obo/T_02>", "heart  DISEASE", "cardiopathy"]
)
def test_find_takes_what_people_write(obo, text):
    assert read_terminology(obo).find(text).id == "T:02"


@pytest.mark.parametrize(
    ("text", "expected"),
    [("T:11", "use T:02"), ("T:12", "use T:02"), ("Heart trouble", "no concept"), ("", "no concept")],
)
def test_find_says_what_to_give_instead(obo, refusal, text, expected):
    assert expected in refusal(read_terminology(obo).find, text)


@pytest.mark.parametrize("root", [None, "T:02", "T:04"])
def test_a_saved_terminology_loads_the_same(obo, tmp_path, root):
    original, folder = read_terminology(obo, root=root), tmp_path / "model [1]"
    folder.mkdir()
    original.save(folder)
    copy = Terminology.load(folder, Release(**json.loads(json.dumps(asdict(original.release)))))
    assert (list(copy), copy.release) == (list(original), original.release)
    assert copy.retired.equals(original.retired) and copy.to_frame().equals(original.to_frame())
    assert sorted(copy.used_ids()) == ["T:01", "T:02", "T:03", "T:04", "T:11", "T:12"]


def test_select_keeps_the_order_given_and_the_links_within(obo):
    part = read_terminology(obo).select(np.array([3, 1]))
    assert part.to_frame().select("id", "parents").rows() == [("T:04", ["T:02"]), ("T:02", [])]
