"""A Communicator over mpi4py. Importing this module starts MPI."""

from typing import NamedTuple

from mpi4py import MPI

from ._core import Communicator, Reduction

__all__ = ["Communicator", "Reduction", "Shift", "communicator"]

_OPERATIONS = {
    Reduction.sum: MPI.SUM,
    Reduction.product: MPI.PROD,
    Reduction.min: MPI.MIN,
    Reduction.max: MPI.MAX,
}


class Shift(NamedTuple):
    """One direction of an exchange between neighbours. A half whose rank is None does nothing."""

    send: object = None
    destination: int | None = None
    receive: object = None
    source: int | None = None


class _Transport:
    """Uses its own copy of the communicator, so its messages never meet the program's."""

    def __init__(self, ranks: MPI.Intracomm) -> None:
        self._sends: list[MPI.Request] = []
        self._all: MPI.Comm = MPI.Comm()
        self._local: MPI.Comm = MPI.Comm()
        self._all = ranks.Dup()
        self._local = self._all.Split_type(MPI.COMM_TYPE_SHARED)

    def __del__(self) -> None:
        # Unlike Free, this does nothing once MPI has ended.
        self._local.free()
        self._all.free()

    def ranks(self) -> tuple[int, int, int, int]:
        return self._all.rank, self._all.size, self._local.rank, self._local.size

    def gather_local(self, own: memoryview, everyones: memoryview) -> None:
        self._local.Allgather(own, everyones)

    def all_reduce(self, values: memoryview, code: str, how: Reduction) -> None:
        self._all.Allreduce(MPI.IN_PLACE, (values, MPI.Datatype.fromcode(code)), _OPERATIONS[how])

    def start_send(self, rank: int, tag: int, data: memoryview) -> None:
        self._sends.append(self._all.Isend(data, rank, tag))

    def finish_sends(self) -> None:
        MPI.Request.Waitall(self._sends)
        self._sends.clear()

    def probe(self, rank: int, tag: int) -> int:
        status = MPI.Status()
        self._all.Probe(rank, tag, status)
        return status.Get_count()

    def receive(self, rank: int, tag: int, data: memoryview) -> None:
        self._all.Recv(data, rank, tag)


def communicator(ranks: MPI.Intracomm = MPI.COMM_WORLD) -> Communicator:
    """Every rank of `ranks` calls this."""
    return Communicator(_Transport(ranks))
