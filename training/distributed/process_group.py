"""The two collectives that training needs, whatever carries them."""

import numpy as np
import torch

WAIT_SECONDS = 600  # for another rank, which may be busy saving a large model


class ProcessGroup:
    """A group of one. Backends override `_sum`. It and `_gather` see contiguous CPU tensors."""

    rank = 0
    size = 1
    local_rank = 0
    in_driver = True

    def sum_(self, tensor: torch.Tensor) -> torch.Tensor:
        """Replace a contiguous tensor by its sum over all workers."""
        if self.size > 1:
            on_cpu = tensor.cpu()
            self._sum(on_cpu)
            if on_cpu is not tensor:
                tensor.copy_(on_cpu)
        return tensor

    def gather(self, tensor: torch.Tensor) -> torch.Tensor:
        """All workers' tensors, joined along the first axis in order of rank."""
        if self.size == 1:
            return tensor
        return self._gather(tensor.cpu().contiguous()).to(tensor.device)

    def sum_array(self, values: np.ndarray | list[float]) -> np.ndarray:
        """The sum over all workers, as float64."""
        return self.sum_(torch.from_numpy(np.array(values, np.float64))).numpy()

    def gather_array(self, values: np.ndarray) -> np.ndarray:
        return self.gather(torch.from_numpy(values)).numpy()

    def _sum(self, tensor: torch.Tensor) -> None:
        raise NotImplementedError

    def _gather(self, tensor: torch.Tensor) -> torch.Tensor:
        """As a sum in which all but one worker's values are zero at any place."""
        lengths = torch.zeros(self.size, dtype=torch.int64)
        lengths[self.rank] = len(tensor)
        self._sum(lengths)
        joined = tensor.new_zeros(int(lengths.sum()), *tensor.shape[1:])
        joined.split(lengths.tolist())[self.rank].copy_(tensor)
        if joined.numel():
            self._sum(joined)
        return joined
