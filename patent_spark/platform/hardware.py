"""Which device and precision suit this machine."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


def best_device(index: int = 0) -> torch.device:
    """GPU number `index` (counted round the GPUs that are visible), or the CPU if there is none."""
    if torch.cuda.is_available():
        return torch.device("cuda", index % torch.cuda.device_count())
    return torch.device("cpu")


@contextmanager
def at_most_threads(limit: int) -> Iterator[None]:
    """Small tensors gain nothing from threads, and on a busy machine lose tenfold waiting."""
    before = torch.get_num_threads()
    torch.set_num_threads(max(1, min(before, limit)))
    try:
        yield
    finally:
        torch.set_num_threads(before)


def has_fast_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is over a hundred times slower than float32, so ask the hardware."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())
