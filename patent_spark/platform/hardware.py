"""Which device and precision suit this machine."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import torch


def best_device(index: int | None = None) -> torch.device:
    """GPU number `index`, counted round those that are visible; the CPU if there is none."""
    if not torch.cuda.is_available():
        return torch.device("cpu")
    return torch.device(
        "cuda", (_task_gpu() if index is None else index) % torch.cuda.device_count()
    )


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


def _task_gpu() -> int:
    """In a Spark task, the GPU that Spark gave it, or else one by its number. Elsewhere 0."""
    pyspark = sys.modules.get("pyspark")  # a registered model must not need it
    task = pyspark.TaskContext.get() if pyspark else None
    if task is None:
        return 0
    given = task.resources().get("gpu")
    return int(given.addresses[0]) if given else int(task.partitionId())
