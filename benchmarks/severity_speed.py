"""Scoring time, beside one model of the published kind for each target.

    python benchmarks/severity_speed.py NOTES MODEL [MODEL ...] [--notes N]

The peer is MS-BERT's network in plain transformers and torch: float32, whole notes in windows of 512 tokens,
and the default encoder. Its weights are untrained, which costs the same. It neither de-identifies nor finds
evidence, while medgraft's times include both. Loading is left out on both sides.
"""

import argparse
import time
from itertools import cycle, islice
from pathlib import Path

import torch
from torch import nn

import medgraft
from medgraft.encoder import DEFAULT_ENCODER, checkpoints


class Published(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tokenizer, self.encoder = checkpoints.load(checkpoints.locate(DEFAULT_ENCODER))
        width = self.encoder.config.hidden_size
        self.filters = nn.ModuleList(nn.Conv1d(width, 128, size) for size in (2, 3, 4, 5, 6, 10))
        self.head = nn.Sequential(
            nn.Linear(768, 500), nn.ReLU(), nn.Linear(500, 250), nn.ReLU(), nn.Linear(250, 19)
        )

    @torch.inference_mode()
    def forward(self, text: str) -> int:
        ids = self.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
        first, last = self.tokenizer.cls_token_id, self.tokenizer.sep_token_id
        windows = (torch.tensor([[first, *ids[at : at + 510], last]]) for at in range(0, len(ids), 510))
        states = torch.cat([self.encoder(window).last_hidden_state[0, 1:-1] for window in windows]).T
        states = nn.functional.pad(states, (0, max(0, 10 - len(ids))))
        return int(self.head(torch.cat([one(states).relu().amax(dim=1) for one in self.filters])).argmax())


def seconds(work) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, metavar="NOTES")
    parser.add_argument("models", type=Path, nargs="+", metavar="MODEL")
    parser.add_argument("--notes", type=int, default=100)
    arguments = parser.parse_args()
    notes = list(islice(cycle(medgraft.read_notes(arguments.source)), arguments.notes))
    scorers = {folder: medgraft.Scorer.load(folder) for folder in arguments.models}
    peers = [Published() for _ in range(max(len(scorer.targets) for scorer in scorers.values()))]
    for peer in peers:
        peer(notes[0].text)
    peer_times = [seconds(lambda peer=peer: [peer(note.text) for note in notes]) for peer in peers]
    print(f"{len(notes)} notes of {sum(len(note.text) for note in notes) / len(notes):.0f} characters")
    for folder, scorer in scorers.items():
        scorer.score(notes[:2])
        ours, theirs = (
            seconds(lambda scorer=scorer: scorer.score(notes)),
            sum(peer_times[: len(scorer.targets)]),
        )
        print(
            f"{folder.name}: {len(scorer.targets)} targets: "
            f"{ours:.1f} s against {theirs:.1f} s, {theirs / ours:.1f} times as fast"
        )


if __name__ == "__main__":
    main()
