"""Sums in two stages: within each machine through shared memory, then between the machines.

Over sockets, even on loopback, the cores that should compute spend a fifth of a step copying.
"""

import mmap
import os
import tempfile
import time
from multiprocessing.connection import Client, Connection, Listener
from multiprocessing.reduction import recv_handle, send_handle

import torch

from training.distributed.team import WAIT_SECONDS, Team

SLOT_BYTES = 16 << 20  # a larger tensor is summed piece by piece
ADDRESS_BYTES = 128
AWAKE_SECONDS = 0.01  # a core that has gone to sleep takes long to wake


class SharedMemoryTeam(Team):
    """The ranks of `everyone`, which are numbered machine by machine.

    The first on each machine leads it, and belongs to the team of `leaders`.
    """

    def __init__(self, everyone: Team, local_size: int, leaders: Team) -> None:
        self.rank, self.size, self.local_rank = everyone.rank, everyone.size, everyone.local_rank
        self._leaders = leaders
        self._peers = _connect(everyone, local_size)
        # A slot for each rank's values, and a last one for their sum.
        self._slots = self._map((local_size + 1) * SLOT_BYTES).view(-1, SLOT_BYTES)

    def _sum(self, tensor: torch.Tensor) -> None:
        slots, ranks = self._slots.view(tensor.dtype), len(self._slots) - 1
        for piece in tensor.view(-1).split(slots.shape[1]):
            *parts, total = slots[:, : len(piece)]
            parts[self.local_rank].copy_(piece)
            self._meet()
            # Each rank adds up one stretch, so all get the very same bits.
            start, stop = (len(piece) * (self.local_rank + end) // ranks for end in (0, 1))
            torch.sum(slots[:-1, start:stop], 0, out=total[start:stop])
            self._meet(total)
            piece.copy_(total)

    def _meet(self, partial_sum: torch.Tensor | None = None) -> None:
        """Wait for this machine's ranks. One that has died closes its socket, which raises."""
        if self.local_rank:
            self._peers[0].send_bytes(b".")
            _hear(self._peers[0])
            return
        for peer in self._peers:
            _hear(peer)
        if partial_sum is not None:
            self._leaders.sum_(partial_sum)
        for peer in self._peers:
            peer.send_bytes(b".")

    def _map(self, size: int) -> torch.Tensor:
        """A file with no name, so none is left behind. A container's /dev/shm may be too small."""
        if self.local_rank:
            file = os.fdopen(recv_handle(self._peers[0]), "r+b")
        else:
            file = tempfile.TemporaryFile()  # noqa: SIM115
            file.write(bytes(size))
            file.flush()
            for peer in self._peers:
                send_handle(peer, file.fileno(), None)
        with file:
            return torch.frombuffer(mmap.mmap(file.fileno(), size), dtype=torch.uint8)


def _hear(peer: Connection) -> None:
    deadline = time.monotonic() + AWAKE_SECONDS
    while not peer.poll() and time.monotonic() < deadline:
        os.sched_yield()
    if not peer.poll(WAIT_SECONDS):
        raise TimeoutError(f"A rank on this machine has been silent for {WAIT_SECONDS} seconds.")
    peer.recv_bytes()


def _connect(everyone: Team, local_size: int) -> list[Connection]:
    """A leader's connections to its followers, or a follower's to its leader."""
    with Listener(family="AF_UNIX", backlog=local_size) as listener:  # in a private folder
        own = bytearray(os.fsencode(listener.address).ljust(ADDRESS_BYTES))
        addresses = everyone.gather(torch.frombuffer(own, dtype=torch.uint8)[None])
        if not everyone.local_rank:
            return [listener.accept() for _ in range(local_size - 1)]
    leader = addresses[everyone.rank - everyone.local_rank].numpy().tobytes()
    return [Client(os.fsdecode(leader.rstrip()))]
