"""A heat solver split over ranks:  mpirun -n 4 python -m mpi4py heat.py WIDTH HEIGHT STEPS [FILE]

FILE gets the temperatures as float32, row by row. main.cpp is the same program in C++.
"""

import argparse
from pathlib import Path

from mpi4py import MPI

import lanewise as lw
from lanewise import mpi

STEPS_BETWEEN_CHECKS = 100
SETTLED_CHANGE = 1e-4


class Strip:
    """One rank's rows of the plate."""

    def __init__(self, world: mpi.Communicator, width: int, height: int) -> None:
        self.world = world
        self.width = width
        self.first_row = height * world.rank // world.size
        self.rows = height * (world.rank + 1) // world.size - self.first_row
        self.above = world.rank - 1 if world.rank > 0 else None
        self.below = world.rank + 1 if world.rank < world.size - 1 else None

        self.device = world.device()
        self.stream = self.device.default_stream
        program = self.device.compile_file(Path(__file__).with_name("heat.cu"))
        self.step_kernel = program.kernel("step")
        self.measure_change = program.kernel("measure_change")
        self.grid = lw.ceil_div(width, 64), lw.ceil_div(self.rows + 2, 4)
        self.block = 64, 4
        self.plate, self.previous = (self.device.empty((self.rows + 2) * width) for _ in range(2))
        for plate in (self.plate, self.previous):
            self.launch(program.kernel("start"), self.first_row, plate)

    def launch(self, kernel: lw.Kernel, *arguments: object) -> None:
        kernel(self.grid, self.block, (self.width, self.rows, *arguments))

    def row(self, y: int) -> lw.Buffer:
        return self.plate.slice(y * self.width, self.width)

    def step(self) -> None:
        self.plate, self.previous = self.previous, self.plate
        self.launch(self.step_kernel, self.previous, self.plate)
        up = mpi.Shift(self.row(1), self.above, self.row(self.rows + 1), self.below)
        down = mpi.Shift(self.row(self.rows), self.below, self.row(0), self.above)
        self.world.exchange(self.stream, [up, down])

    def largest_change(self) -> float:
        """In the last step, over the whole plate."""
        change = self.device.zeros(1)
        self.launch(self.measure_change, self.previous, self.plate, change)
        self.world.all_reduce(self.stream, change, mpi.Reduction.max)
        return float(change.download()[0])

    def save(self, path: str) -> None:
        values = self.plate.slice(self.width, self.rows * self.width).download()
        file = MPI.File.Open(MPI.COMM_WORLD, path, MPI.MODE_CREATE | MPI.MODE_WRONLY)
        file.Set_size(0)
        for y, row in enumerate(values.reshape(self.rows, self.width), self.first_row):
            file.Write_at(y * row.nbytes, row)
        file.Close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("width", "height", "steps"):
        parser.add_argument(name, type=int)
    parser.add_argument("file", nargs="?")
    options = parser.parse_args()
    world = mpi.communicator(MPI.COMM_WORLD)
    if options.width < 1 or options.steps < 1 or options.height < world.size:
        parser.error("the plate needs a column, a step, and a row for each rank")

    strip = Strip(world, options.width, options.height)
    strip.step()  # compiles, so it is not timed
    change = strip.largest_change()
    done = 1
    start = MPI.Wtime()
    while done < options.steps and change > SETTLED_CHANGE:
        for _ in range(min(STEPS_BETWEEN_CHECKS, options.steps - done)):
            strip.step()
            done += 1
        change = strip.largest_change()
    if world.rank == 0:
        milliseconds = 1000 * (MPI.Wtime() - start) / max(done - 1, 1)
        print(f"{done} steps, last change {change:g}, {milliseconds:g} ms a step")
    if options.file:
        strip.save(options.file)


if __name__ == "__main__":
    main()
