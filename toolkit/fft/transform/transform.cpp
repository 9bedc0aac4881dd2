#include "fft/transform.h"

#include <ducc0/fft/fftnd_impl.h>

namespace ducc0::detail_threading {
namespace {
thread_local thread_pool* active_pool = nullptr;
}  // namespace

thread_pool* set_active_pool(thread_pool* pool) { return std::exchange(active_pool, pool); }
thread_pool* get_active_pool() { return active_pool; }

}  // namespace ducc0::detail_threading

namespace lanewise::fft {
namespace {

using namespace ducc0::detail_threading;

class TeamPool final : public thread_pool {
 public:
  TeamPool(cpu::Team& team, double nanoseconds) : team_(team), nanoseconds_(nanoseconds) {}

  size_t nthreads() const override { return team_.size() - 1; }
  size_t adjust_nthreads(size_t wanted) const override { return in_parallel_region ? 1 : wanted; }
  void submit(std::function<void()> work) override { work(); }
  void parallel_for(size_t count, std::function<void(size_t)> work) override {
    team_.share(static_cast<std::int64_t>(count), nanoseconds_, work);
  }

 private:
  cpu::Team& team_;
  double nanoseconds_;
};

template <class T>
ducc0::vfmav<T> view(void* start, const Array& array) {
  return {static_cast<T*>(start), array.sizes, array.steps};
}

template <class T>
void run(const Transform& transform, void* in, void* out, bool is_forward, size_t threads) {
  using Complex = std::complex<T>;
  const auto& [kind, is_double, axes, from, to, nanoseconds] = transform;
  switch (kind) {
    case Kind::complex:
      return ducc0::c2c(view<Complex>(in, from), view<Complex>(out, to), axes, is_forward, T(1),
                        threads);
    case Kind::from_real:
      return ducc0::r2c(view<T>(in, from), view<Complex>(out, to), axes, true, T(1), threads);
    case Kind::to_real:
      return ducc0::c2r_mut(view<Complex>(in, from), view<T>(out, to), axes, false, T(1), threads);
  }
}

}  // namespace
}  // namespace lanewise::fft

void lanewise_transform(const lanewise::fft::Transform& transform, void* in, void* out,
                        bool is_forward, lanewise::cpu::Team& team) {
  using namespace lanewise::fft;
  TeamPool pool(team, transform.nanoseconds);
  const ScopedUseThreadPool in_use(pool);
  (transform.is_double ? run<double> : run<float>)(transform, in, out, is_forward, team.size());
}
