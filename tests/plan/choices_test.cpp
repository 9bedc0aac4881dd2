// PlanChoices by name and as text.

#include "support/device_test.h"

namespace lanewise {
namespace {

using test::throws;

TEST(PlanChoices, EveryFieldSurvivesItsText) {
  const PlanChoices all{Engine::fibers,
                        OptimizationLevel::size,
                        {256, 16, 4, 512, true, false, true, false, true, 8},
                        {3, 7, BlockOrder::tiled},
                        {CachePreference::l1, "x", 64, Scheduling::dynamic, 2}};
  EXPECT_EQ(all.entries().size(), PlanChoices::names().size());
  EXPECT_EQ(PlanChoices::parse(all.to_string()), all);
  EXPECT_EQ(PlanChoices::parse(""), PlanChoices());
  EXPECT_EQ(PlanChoices::parse(" lanes = 8 , threads=2").to_string(), "lanes=8,threads=2");
}

TEST(PlanChoices, SetFieldsWinOverDefaults) {
  const PlanChoices merged = PlanChoices::parse("lanes=8,speculation=false")
                                 .over(PlanChoices::parse("lanes=32,threads=2,speculation=true"));
  EXPECT_EQ(merged.to_string(), "lanes=8,speculation=false,threads=2");
}

TEST(PlanChoices, BadTextNamesItsFault) {
  const auto parsing = [](const char* text) { return [text] { PlanChoices::parse(text); }; };
  EXPECT_THAT(parsing("lane=8"), throws<UsageError>("no choice 'lane'", "lanes"));
  EXPECT_THAT(parsing("lanes"), throws<UsageError>("NAME=VALUE"));
  EXPECT_THAT(parsing("lanes=12"), throws<UsageError>("'lanes'", "power of two", "12"));
  EXPECT_THAT(parsing("threads=0"), throws<UsageError>("'threads'", "from 1"));
  EXPECT_THAT(parsing("unroll=99999999999999999999"), throws<UsageError>("'unroll'"));
  EXPECT_THAT(parsing("speculation=1"), throws<UsageError>("true or false"));
  EXPECT_THAT(parsing("block_order=spiral"), throws<UsageError>("row_major, tiled"));
}

TEST(PlanChoices, AKernelChecksFieldsAndAddsThemUp) {
  const Kernel kernel = Device::cpu().compile("__global__ void k() {}").kernel("k");
  EXPECT_THAT([&] { kernel.with({.code = {.lanes = 3}}); }, throws<UsageError>("'lanes'"));
  EXPECT_THAT([&] { kernel.with({.dispatch = {.blocks_per_task = -1}}); },
              throws<UsageError>("'blocks_per_task'"));
  const Kernel twice = kernel.with("lanes=8,threads=1").with("lanes=16");
  EXPECT_EQ(twice.prepare({}).plan().requested.to_string(), "lanes=16,threads=1");
  EXPECT_EQ(kernel.prepare({}).plan().requested, PlanChoices());
}

}  // namespace
}  // namespace lanewise
