"""The CNN of Zhang and Wallace: filters of several widths, each keeping its highest response in the note."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn import functional

WIDTHS, FILTERS = (2, 3, 4, 5, 6, 10), 128
_ROUND_TO = 64  # a CPU compiles a kernel for each new shape


class Convolution(torch.nn.Module):
    """Equal to Conv1d, max-pooling and ReLU. A note shorter than the widest filter is padded with zeros."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.filters = torch.nn.ModuleList(torch.nn.Conv1d(width, FILTERS, size) for size in WIDTHS)

    def forward(self, notes: Sequence[torch.Tensor]) -> torch.Tensor:
        lengths = [max(len(note), max(WIDTHS)) for note in notes]
        padded = [
            functional.pad(note, (0, 0, 0, length + -length % _ROUND_TO - len(note)))
            for note, length in zip(notes, lengths, strict=True)
        ]
        rows, sizes = torch.cat(padded), [len(note) for note in padded]
        filters: Any = self.filters
        find: Any = _Peaks.apply
        peaks = [find(rows, one.weight, sizes, lengths) + one.bias for one in filters]
        return torch.cat(peaks, dim=1).relu()


class _Peaks(torch.autograd.Function):
    """Only the place where a filter peaks has a gradient, so the backward pass looks at no other."""

    @staticmethod
    def forward(
        context: Any, rows: torch.Tensor, weight: torch.Tensor, sizes: list[int], lengths: list[int]
    ) -> torch.Tensor:
        width = weight.shape[2]
        kernel = weight[:, :, None].to(rows.dtype, memory_format=torch.channels_last)
        values, places, start = [], [], 0
        for note, length in zip(rows.split(sizes), lengths, strict=True):
            responses = functional.conv2d(note[None, None].permute(0, 3, 1, 2), kernel)
            value, place = functional.adaptive_max_pool2d(responses[..., : length - width + 1], 1, True)
            values.append(value.flatten())
            places.append(place.flatten() + start)
            start += len(note)
        covered = torch.stack(places)[..., None] + torch.arange(width, device=rows.device)
        context.save_for_backward(rows, weight, covered)
        return torch.stack(values).float()

    @staticmethod
    def backward(context: Any, *slopes: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        rows, weight, covered = context.saved_tensors
        shares = slopes[0][..., None].expand(covered.shape)  # notes × filters × width
        to_rows = to_weight = None
        if context.needs_input_grad[0]:
            to_rows, flat = torch.zeros_like(rows, dtype=weight.dtype), weight.transpose(1, 2).flatten(0, 1)
            for places, share in zip(covered, shares, strict=True):
                to_rows.index_add_(0, places.flatten(), flat * share.reshape(-1, 1))
            to_rows = to_rows.to(rows.dtype)
        if context.needs_input_grad[1]:
            bags, amounts = (each.flatten(1).T.contiguous() for each in (covered, shares.to(rows.dtype)))
            summed = functional.embedding_bag(bags, rows, mode="sum", per_sample_weights=amounts)
            to_weight = summed.view(len(weight), -1, rows.shape[1]).transpose(1, 2).to(weight.dtype)
        return to_rows, to_weight, None, None
