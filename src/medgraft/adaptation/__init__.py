"""Adapting an encoder to a terminology or to clinical notes by further pre-training."""

from medgraft.adaptation.pretraining import Pretraining, pretrain

__all__ = ["Pretraining", "pretrain"]
