"""The array operations, the rehearsed releases and the proposal's graph, against plain definitions."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from medgraft.placement.arrays import Entries, from_pairs, top
from medgraft.placement.belief import adapt_to_batch
from medgraft.placement.curation_metrics import Overlap, acceptable
from medgraft.placement.evaluation import calibration_error, first_ranks
from medgraft.placement.holdout import choose_new, edges_without
from medgraft.placement.proposal import Graft
from medgraft.terminology.hierarchy import Hierarchy

SIZE = 12
nodes = st.integers(0, SIZE - 1)
hierarchies = st.lists(
    st.tuples(nodes, nodes).filter(lambda pair: pair[0] > pair[1]), min_size=1, max_size=25
).map(lambda edges: Hierarchy(SIZE, np.array(edges)))


@given(st.integers(1, 3000), st.integers(1, 12), st.integers(0, 99))
def test_top_agrees_with_sorting(width, count, seed):
    scores = np.random.default_rng(seed).normal(size=(3, width)).round(1).astype(np.float32)
    best = top(scores, count)
    np.testing.assert_array_equal(np.take_along_axis(scores, best, 1), -np.sort(-scores)[:, :count])
    assert all(len(set(row)) == len(row) for row in best)


def test_entries_fold_each_row_and_empty_rows_to_zero():
    entries = Entries(from_pairs([0, 0, 2], [1, 3, 2], (4, 4)), np.array([1, 0, 3, 2, 1]))
    values = np.array([-0.5, 0.25, 0.75], dtype=np.float32)
    assert entries.sum(values).tolist() == [0, -0.25, 0, 0.75, 0]
    assert entries.best(values, 2).tolist() == [[-1, -1], [3, 1], [-1, -1], [2, -1], [-1, -1]]


@given(hierarchies, st.integers(0, 99))
def test_taking_concepts_out_keeps_the_ancestry_of_the_rest(hierarchy, seed):
    new = choose_new(hierarchy, 3, np.random.default_rng(seed))
    old = np.flatnonzero(~new)
    assert new.any() and not new[hierarchy.roots()].any()
    earlier = Hierarchy(len(old), edges_without(hierarchy, new))
    np.testing.assert_array_equal(earlier.lineage.toarray(), hierarchy.lineage[old][:, old].toarray())


requests = st.integers(SIZE, SIZE + 4)
chances = st.floats(0, 1)


@given(
    hierarchies,
    st.lists(st.tuples(chances, requests, nodes | requests), max_size=25),
    st.lists(st.tuples(chances, nodes, requests), max_size=8),
)
def test_proposals_have_no_cycle_and_no_needless_link(hierarchy, parents, moves):
    graft = Graft(hierarchy)
    graft.add_parents(parents + [(0.01, request, 0) for request in range(SIZE, SIZE + 5)])
    graft.add_moves(moves)
    graft.prune()
    added = [(child, parent) for child, chosen in graft.parents.items() for parent in chosen]
    whole = Hierarchy(SIZE + 5, np.array([*hierarchy.edges, *added]))
    assert not whole.cycles() and all(child != parent for child, parent in added)
    for request in range(SIZE, SIZE + 5):
        chosen = list(graft.parents[request])
        assert whole.lineage[chosen][:, chosen].sum() == len(chosen) > 0


def test_a_batch_that_refines_leaves_tips_its_doubtful_requests():
    belief = np.array([[0.9, 0.1]] * 60 + [[0.4, 0.6]])
    is_leaf = np.tile([True, False], (61, 1))
    assert adapt_to_batch(belief, is_leaf, 0.25)[-1].argmax() == 0
    assert adapt_to_batch(belief[-1:], is_leaf[-1:], 0.25)[0].argmax() == 1


def test_measures():
    assert first_ranks([["a", "b"], ["c"]], [{"b", "z"}, {"a"}]).tolist() == [2, np.inf]
    assert Overlap.of([{1, 2}, {3}], [{1}, {4, 5, 6}]) == Overlap(3, 4, 1 / 3, 1 / 4, 2 / 7)
    assert acceptable([0.9, 0.8, 0.5, 0.5], [True, True, True, False]) == (0.5, 0.8)
    assert (
        calibration_error(np.array([0.25] * 4 + [1] * 4), np.array([1, 0, 0, 0, 1, 1, 0, 0]), bins=2) == 0.25
    )
