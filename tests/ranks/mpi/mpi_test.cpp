// Every rank runs these. test_mpi.py starts them.

#include "lanewise/mpi.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <thread>

#include "lanewise/lanewise.h"

namespace lanewise {
namespace {

using testing::ElementsAre;

class Mpi : public testing::Test {
 protected:
  template <class T>
  T reduced(T own, Reduction how) const {
    const Buffer<T> values = device.upload(std::vector<T>(3, own));
    world.all_reduce(stream, values, how);
    return values.download().back();
  }

  template <class T>
  void expect_reductions() const {
    const bool is_first = world.rank() == 0;
    EXPECT_EQ(reduced<T>(is_first ? 100 : 3, Reduction::sum), 100 + 3 * (world.size() - 1));
    EXPECT_EQ(reduced<T>(is_first ? 3 : 2, Reduction::product), 3 << (world.size() - 1));
    const T minus_one = static_cast<T>(-1);
    EXPECT_EQ(reduced<T>(is_first ? minus_one : 1, Reduction::min), std::min<T>(minus_one, 1));
    EXPECT_EQ(reduced<T>(is_first ? minus_one : 1, Reduction::max), std::max<T>(minus_one, 1));
  }
  template <class... T>
  void expect_reductions_of_each() const {
    (expect_reductions<T>(), ...);
  }

  const Communicator world = mpi::communicator();
  const Device device = world.device();
  const Stream stream = device.default_stream();
  const int left = (world.rank() + world.size() - 1) % world.size();
  const int right = (world.rank() + 1) % world.size();
};

TEST_F(Mpi, ReducesEveryType) {
  expect_reductions_of_each<std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
                            std::uint16_t, std::uint32_t, std::uint64_t, float, double>();
}

// Open MPI's vector code saturates such sums, and its scalar code for the last elements wraps.
TEST_F(Mpi, NarrowSumsWrapInEveryElement) {
  const auto expect_wrapping = [&]<class T>(T own) {
    const Buffer<T> values = device.upload(std::vector(1001, own));
    world.all_reduce(stream, values, Reduction::sum);
    EXPECT_THAT(values.download(), testing::Each(static_cast<T>(own * world.size())));
  };
  expect_wrapping(std::int8_t{100});
  expect_wrapping(std::uint8_t{200});
  expect_wrapping(std::int16_t{-30'000});
  expect_wrapping(std::uint16_t{60'000});
}

// With two ranks, both neighbours are the same one.
TEST_F(Mpi, ExchangesAroundARing) {
  const auto x = device.upload(std::vector{-1, 10 * world.rank(), 10 * world.rank() + 1, -1});
  world.exchange(stream, {{x.slice(1, 1), left, x.slice(3, 1), right},
                          {x.slice(2, 1), right, x.slice(0, 1), left}});
  EXPECT_THAT(x.download(),
              ElementsAre(10 * left + 1, 10 * world.rank(), 10 * world.rank() + 1, 10 * right));
}

TEST_F(Mpi, GoesOnAfterAMessageOfTheWrongSize) {
  constexpr int large = 1 << 20;
  const auto sent = device.upload(std::vector(large, world.rank()));
  const auto received = device.zeros<int>(large);
  EXPECT_THROW(world.exchange(stream, {{sent, right, received.slice(1), left}}), UsageError);
  world.exchange(stream, {{sent, right, received, left}});
  EXPECT_EQ(received.download(), std::vector(large, left));
}

TEST_F(Mpi, KeepsOutOfTheProgramsMessages) {
  int own = 7;
  MPI_Request request;
  MPI_Isend(&own, 1, MPI_INT, right, 0, MPI_COMM_WORLD, &request);
  const auto x = device.upload(std::vector{world.rank(), -1});
  world.exchange(stream, {{x.slice(0, 1), right, x.slice(1), left}});
  int other = 0;
  MPI_Recv(&other, 1, MPI_INT, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT_EQ(other, 7);
  EXPECT_EQ(x.download()[1], left);
}

TEST_F(Mpi, RanksThatShareACacheCompileOnce) {
  const auto compiles_for = [&](const std::string& name) {
    const std::uint64_t before = compile_count();
    device.compile("__global__ void " + name + "(int* x) { *x = 1; }").kernel(name).compile(32);
    return compile_count() - before;
  };
  const std::uint64_t alone = compiles_for("own_" + std::to_string(world.rank()));
  ASSERT_GT(alone, 0);
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_EQ(reduced(compiles_for("shared"), Reduction::sum), alone);
}

TEST_F(Mpi, DividesTheCores) {
  const int all = reduced(Device::cpu().properties().processors, Reduction::sum);
  EXPECT_LE(all, std::max<int>(std::thread::hardware_concurrency(), world.size()));
}

}  // namespace
}  // namespace lanewise

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
