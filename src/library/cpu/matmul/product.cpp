#include "cpu/matmul/product.h"

#include <algorithm>
#include <optional>

#include "cpu/matmul/product_tile.h"
#include "cpu/os/affinity.h"
#include "lanewise/dim3.h"
#include "support/aligned_bytes.h"
#include "support/ieee_arithmetic.h"
#include "support/long_mutex.h"

namespace lanewise::cpu {
namespace {

using backend::Product;

const OneDnn& onednn() {
  static Lazy<OneDnn> library;
  return library.get([] {
    const KeptAffinity affinity;
    return new OneDnn(OneDnn::load());
  });
}

struct OneDnnProduct final : backend::ProductCode {
  explicit OneDnnProduct(const Product& product) : ProductCode(product, {.library = "oneDNN"}) {}

  const OneDnn& library = onednn();
};

struct Tiling {
  std::int64_t rows;
  std::int64_t columns;
};

// The order of the library's sums depends on a tile's shape, so that must not depend on the number
// of threads. Each tile reads its inputs anew, so the more there are, the larger they must be.
Tiling choose_tiling(const Product& product) {
  constexpr double least_operations_in_tile = 1e6;
  constexpr std::int64_t most_tiles = 64;
  Tiling best{product.m(), product.n()};
  for (std::int64_t tiles = product.batches;
       tiles < most_tiles && product.operations() >= 2 * tiles * least_operations_in_tile;
       tiles *= 2) {
    std::int64_t& side = best.rows >= best.columns ? best.rows : best.columns;
    if (side <= (tiles < 2 ? 16 : tiles < 16 ? 128 : 512)) break;
    side = align_up(ceil_div(side, 2), 16);
  }
  if (product.a.type == NumberType::float32) return best;
  const auto bounded = [](std::int64_t side) {
    return ceil_div(side, ceil_div(side, largest_converted_side));
  };
  return {bounded(best.rows), bounded(best.columns)};
}

class ProductJob final : public Job {
 public:
  ProductJob(const backend::ProductCommand& command, Tiling tiling, std::int64_t down,
             std::int64_t across)
      : Job(command.code->product.batches * down * across, cpu::expected_work(command)),
        code_(static_cast<const OneDnnProduct&>(*command.code)),
        arguments_(command.arguments),
        tiling_(tiling),
        down_(down),
        across_(across) {}

  bool has_failed() const { return failed_; }

 private:
  void run(Chunk chunk) noexcept override {
    // This may be the user's thread, whose own OpenMP loops must keep their threads.
    const int usual_threads = code_.library.get_threads();
    code_.library.set_threads(1);
    const IeeeArithmetic arithmetic;
    std::optional<KeptAffinity> affinity;
    if (code_.library.binds_threads() != 0) affinity.emplace();
    try {
      for (std::uint64_t i = 0; i < chunk.count; ++i) {
        multiply_tile(code_.library, code_.product, arguments_, tile_at(chunk.first + i));
      }
    } catch (const std::bad_alloc&) {
      failed_ = true;
    }
    code_.library.set_threads(usual_threads);
  }

  Tile tile_at(std::int64_t index) const {
    const std::int64_t row = index / across_ % down_ * tiling_.rows;
    const std::int64_t column = index % across_ * tiling_.columns;
    return {index / (across_ * down_), row, column, std::min(tiling_.rows, code_.product.m() - row),
            std::min(tiling_.columns, code_.product.n() - column)};
  }

  const OneDnnProduct& code_;
  backend::ProductArguments arguments_;
  Tiling tiling_;
  std::int64_t down_;
  std::int64_t across_;
  std::atomic<bool> failed_ = false;
};

}  // namespace

backend::ProductChoice choose_product(const Product& product) try {
  if (product.a.type == NumberType::float64) return "oneDNN has no float64 product";
  return std::make_shared<OneDnnProduct>(product);
} catch (const DeviceError& error) {
  return std::string("oneDNN cannot be loaded: ") + error.what();
}

Nanoseconds expected_work(const backend::ProductCommand& command) {
  constexpr double operations_per_nanosecond = 64;
  return Nanoseconds(command.code->product.operations() / operations_per_nanosecond);
}

void run_product(const backend::ProductCommand& command, ThreadPool& pool, Wakeup& waiters) {
  const Product& product = command.code->product;
  const Tiling tiling = choose_tiling(product);
  ProductJob job(command, tiling, ceil_div(product.m(), tiling.rows),
                 ceil_div(product.n(), tiling.columns));
  pool.run(job, waiters);
  if (job.has_failed()) throw DeviceError("a matrix product ran out of memory");
}

}  // namespace lanewise::cpu
