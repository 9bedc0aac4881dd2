// A heat solver split over ranks:  mpirun -n 4 heat WIDTH HEIGHT STEPS [FILE]
// FILE gets the temperatures as float32, row by row. heat.py is the same program in Python.

#include <lanewise/lanewise.h>
#include <lanewise/mpi.h>

#include <algorithm>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels.h"

namespace {

namespace lw = lanewise;

constexpr int steps_between_checks = 100;
constexpr float settled_change = 1e-4f;

// One rank's rows of the plate.
class Strip {
 public:
  Strip(const lw::Communicator& world, int width, int height)
      : world_(world),
        width_(width),
        first_row_(std::int64_t{height} * world.rank() / world.size()),
        rows_(std::int64_t{height} * (world.rank() + 1) / world.size() - first_row_) {
    if (world.rank() > 0) above_ = world.rank() - 1;
    if (world.rank() < world.size() - 1) below_ = world.rank() + 1;
    for (const auto& plate : {plate_, previous_}) {
      program_.kernel("start").launch(config_, width_, rows_, first_row_, plate);
    }
  }

  void step() {
    std::swap(plate_, previous_);
    step_.launch(config_, width_, rows_, previous_, plate_);
    world_.exchange(
        stream_, {{row(1), above_, row(rows_ + 1), below_}, {row(rows_), below_, row(0), above_}});
  }

  // In the last step, over the whole plate.
  float largest_change() const {
    const lw::Buffer<float> change = device_.zeros<float>(1);
    measure_change_.launch(config_, width_, rows_, previous_, plate_, change);
    world_.all_reduce(stream_, change, lw::Reduction::max);
    return change.download()[0];
  }

  void save(const std::string& path) const {
    const std::vector<float> values = plate_.slice(width_, rows_ * width_).download();
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, path.c_str(), MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                  &file);
    MPI_File_set_size(file, 0);
    for (std::size_t y = 0; y < rows_; ++y) {
      MPI_File_write_at(file, (first_row_ + y) * width_ * sizeof(float), &values[y * width_],
                        width_, MPI_FLOAT, MPI_STATUS_IGNORE);
    }
    MPI_File_close(&file);
  }

 private:
  lw::Buffer<float> row(std::size_t y) const { return plate_.slice(y * width_, width_); }

  lw::Communicator world_;
  std::size_t width_;
  std::size_t first_row_;
  std::size_t rows_;
  std::optional<int> above_;
  std::optional<int> below_;
  lw::Device device_ = world_.device();
  lw::Stream stream_ = device_.default_stream();
  lw::Program program_ = kernels::compile(device_);
  lw::Kernel step_ = program_.kernel("step");
  lw::Kernel measure_change_ = program_.kernel("measure_change");
  lw::LaunchConfig config_{.grid = {lw::ceil_div(width_, 64), lw::ceil_div(rows_ + 2, 4)},
                           .block = {64, 4}};
  lw::Buffer<float> plate_ = device_.empty<float>((rows_ + 2) * width_);
  lw::Buffer<float> previous_ = device_.empty<float>((rows_ + 2) * width_);
};

void solve(const std::vector<std::string>& words) {
  const lw::Communicator world = lw::mpi::communicator(MPI_COMM_WORLD);
  if (words.size() < 3 || words.size() > 4) {
    throw std::invalid_argument("usage: heat WIDTH HEIGHT STEPS [FILE]");
  }
  const int width = std::stoi(words[0]), height = std::stoi(words[1]), steps = std::stoi(words[2]);
  if (width < 1 || steps < 1 || height < world.size()) {
    throw std::invalid_argument("the plate needs a column, a step, and a row for each rank");
  }

  Strip strip(world, width, height);
  strip.step();  // compiles, so it is not timed
  float change = strip.largest_change();
  int done = 1;
  const double start = MPI_Wtime();
  while (done < steps && change > settled_change) {
    for (const int end = std::min(steps, done + steps_between_checks); done < end; ++done) {
      strip.step();
    }
    change = strip.largest_change();
  }
  if (world.rank() == 0) {
    std::cout << done << " steps, last change " << change << ", "
              << 1000 * (MPI_Wtime() - start) / std::max(done - 1, 1) << " ms a step\n";
  }
  if (words.size() == 4) strip.save(words[3]);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  try {
    solve({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "heat: " << error.what() << '\n';
    MPI_Abort(MPI_COMM_WORLD, 1);  // the other ranks may be waiting for this one
  }
  MPI_Finalize();
}
