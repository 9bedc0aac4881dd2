// What needs no MPI. mpi/mpi_test.cpp runs on real ranks.

#include "lanewise/communicator.h"

#include <deque>
#include <map>

#include "support/device_test.h"

namespace lanewise {
namespace {

using test::throws;
using testing::Each;
using testing::ElementsAre;

// Rank 0 of two, whose partner does whatever it does.
class Mirror final : public Transport {
 public:
  Ranks ranks() const override { return {.size = 2}; }
  void gather_local(std::span<const std::byte> own, std::span<std::byte> all) override {
    std::ranges::copy(own, all.begin());
  }
  void all_reduce(std::span<std::byte> values, ElementType, Reduction) override {
    for (int& value : std::span(reinterpret_cast<int*>(values.data()), values.size() / 4)) {
      value += value;
    }
  }
  void start_send(const Message& message) override { sent_[message.tag].push_back(message.bytes); }
  void finish_sends() override {}
  std::size_t probe(int, int tag) override { return sent_.at(tag).front().size(); }
  void receive(const Message& message) override {
    std::ranges::copy(sent_.at(message.tag).front(), message.bytes.begin());
    sent_.at(message.tag).pop_front();
  }

 private:
  std::map<int, std::deque<std::span<std::byte>>> sent_;
};

class Communication : public test::DeviceTest {
 protected:
  // Adds 1, and takes long enough that a call which did not wait would see the old values.
  static void add_slowly(const Stream& stream, const Buffer<int>& values) {
    kernel(R"(__global__ void k(volatile int* x) {
      for (int i = 0; i < 20001; ++i) x[blockIdx.x * 32 + threadIdx.x] += i % 2 ? -1 : 1;
    })")
        .launch(stream, {.grid = values.size() / 32, .block = 32}, values);
  }

  const Communicator world{std::make_shared<Mirror>()};
};
LANEWISE_ON_CPU_AND_GPU(Communication);

TEST_P(Communication, ReducesInStreamOrder) {
  const Stream stream = device().create_stream();
  const auto values = device().zeros<int>(1024);
  add_slowly(stream, values);
  world.all_reduce(stream, values);
  add_slowly(stream, values);
  world.all_reduce(stream, values);
  EXPECT_THAT(values.download(), Each(6));
}

TEST_P(Communication, ExchangesInStreamOrder) {
  const Stream stream = device().create_stream();
  const auto sent = device().zeros<int>(1024), received = device().zeros<int>(1024);
  add_slowly(stream, sent);
  world.exchange(stream, {{sent.read_only(), 1, received, 1}});
  add_slowly(stream, received);
  EXPECT_THAT(sent.download(), Each(1));
  EXPECT_THAT(received.download(), Each(2));
}

TEST_P(Communication, LeavesTheBufferOfAnAbsentNeighbour) {
  const auto x = device().upload(std::vector{1, 2, 3, 4});
  world.exchange(device().default_stream(),
                 {{x.slice(1, 1), {}, x.slice(3, 1), {}}, {x.slice(2, 1), 1, x.slice(0, 1), 1}});
  EXPECT_THAT(x.download(), ElementsAre(3, 2, 3, 4));
}

TEST_P(Communication, RefusesMistakes) {
  const Stream& stream = device().default_stream();
  const auto x = device().zeros<int>(4), y = device().zeros<int>(4);
  const auto exchange = [&](const Shift& shift) {
    return [&, shift] { world.exchange(stream, {shift}); };
  };
  EXPECT_THAT(exchange({x, 2, y, 1}), throws<UsageError>("destination", "rank 2", "0 to 1"));
  EXPECT_THAT(exchange({x, 1, y, -1}), throws<UsageError>("source", "rank -1"));
  EXPECT_THAT(exchange({x, 1, y.read_only(), 1}), throws<UsageError>("read-only"));
  EXPECT_THAT(exchange({x.slice(0, 2), 1, x.slice(1, 2), 1}), throws<UsageError>("overlaps"));
  EXPECT_THAT(exchange({x, 1, y.slice(1), 1}), throws<UsageError>("12 bytes", "sent 16"));
  EXPECT_THAT(exchange({x.slice(1), 1, y, 1}), throws<UsageError>("16 bytes", "sent 12"));
  EXPECT_THAT([&] { world.all_reduce(stream, x.as<std::byte>()); },
              throws<UsageError>("cannot reduce"));
  EXPECT_THAT([&] { world.all_reduce(stream, x.read_only()); }, throws<UsageError>("read-only"));

  Graph graph(device());
  EXPECT_THAT([&] { world.all_reduce(stream, graph.scratch<int>(4)); },
              throws<UsageError>("scratch"));
}

}  // namespace
}  // namespace lanewise
