"""Choosing the device, and the number format and batch size that suit it."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import torch

from medgraft.base.errors import MedgraftError


def choose_device(name: str | None = None) -> torch.device:
    """The named device, or else the best that this machine has: CUDA, Apple GPU, CPU."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    available = [kind for kind, there in present.items() if there]
    available += [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if name is None or name.lower() == "auto":
        return torch.device(available[0])
    if name.lower() not in available:
        raise MedgraftError(f"This machine has no device '{name}'; choose {' or '.join(available)}.")
    return torch.device(name.lower())


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 on a CPU that computes it natively. On short texts, a GPU measured faster in float32."""
    if device.type != "cpu":
        return torch.float32
    # torch has no public form of this check in every supported version.
    return torch.bfloat16 if getattr(torch.cpu, "_is_avx512_bf16_supported", bool)() else torch.float32


def token_budget(device: torch.device) -> int:
    """Padded tokens a batch: a CPU is fastest while a batch fits its cache, a GPU when it is full."""
    return {"cpu": 2048, "cuda": 32768}.get(device.type, 8192)


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    """For training: bfloat16 arithmetic on float32 weights, where the device computes it natively."""
    on_gpu = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    if on_gpu or fast_dtype(device) == torch.bfloat16:
        return torch.autocast(device.type, torch.bfloat16)
    return nullcontext()


@contextmanager
def reusing_memory() -> Iterator[None]:
    """glibc hands each large tensor back to the system, and getting it again costs a fifth of a step."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    trim_threshold, mmap_threshold, mmap_max = -1, -3, -4
    libc.mallopt(mmap_max, 0)
    libc.mallopt(trim_threshold, 2**31 - 1)
    try:
        yield
    finally:  # the values that glibc reaches by itself in a program with large arrays
        for setting, value in ((mmap_max, 65536), (mmap_threshold, 32 << 20), (trim_threshold, 64 << 20)):
            libc.mallopt(setting, value)
        libc.malloc_trim(0)
