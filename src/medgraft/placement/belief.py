"""Adjusting a request's belief in its candidates, held as an array of requests × candidates."""

import numpy as np

from medgraft.placement.arrays import Flags, Floats


def blend(first: Floats, second: Floats) -> Floats:
    """The network and the trees err differently; their geometric mean ranks better than either."""
    mean = np.sqrt(first * second) + 1e-9
    # The network shares out one parent; only the trees know when there are several.
    return np.asarray(np.minimum(mean * np.sqrt(second.sum(axis=1) / mean.sum(axis=1))[:, None], 0.999))


def share_on_leaves(belief: Floats, is_leaf: Flags) -> Floats:
    return np.asarray((belief * is_leaf).sum(axis=1) / belief.sum(axis=1))


def adapt_to_batch(belief: Floats, is_leaf: Flags, usual_share: float) -> Floats:
    """Shift belief to or from leaves, as far as the whole batch shows that it refines leaves.

    This is expectation-maximisation for a changed class prior (Saerens and others, 2002). A few
    imagined requests at the usual share keep a small batch from moving far.
    """
    imagined = 10
    usual = float(np.clip(usual_share, 0.02, 0.98))
    on_leaves = share_on_leaves(belief, is_leaf)
    factor = 1.0
    for _ in range(30):
        shifted = factor * on_leaves / (factor * on_leaves + 1 - on_leaves)
        share = (shifted.sum() + imagined * usual) / (len(belief) + imagined)
        factor = share / (1 - share) * (1 - usual) / usual
    # One large family that is misjudged together can carry the estimate away, so only half the shift is
    # taken, unless most of the batch pointed to leaves before any shift.
    factor **= np.interp(on_leaves.mean(), [0.5, 0.65], [0.5, 1])
    odds = np.where(is_leaf, factor, 1) / (factor * on_leaves + 1 - on_leaves)[:, None]
    return np.asarray(np.minimum(belief * odds, np.maximum(belief, 0.999)), dtype=np.float32)
