#define __LW_PLAIN_API
#include <cufftXt.h>

#include <cmath>
#include <numeric>

#include "client/compiler_process.h"
#include "fft/transform.h"
#include "front/library.h"
#include "support/shared_library.h"

using namespace lanewise;
using namespace lanewise::front;
using fft::Kind;
using std::int64_t;

namespace {

constinit Library library({"cufft", 12, CUFFT_INVALID_PLAN, CUFFT_INVALID_VALUE, CUFFT_ALLOC_FAILED,
                           CUFFT_NOT_SUPPORTED, CUFFT_EXEC_FAILED});

// How a program says that one side lies in memory. With no sizes it is packed.
struct Embedding {
  std::vector<int64_t> sizes;
  int64_t step = 1, distance = 0;
};

struct Description {
  std::vector<int64_t> sizes;
  cufftType type;
  int64_t batches = 1;
  Embedding in, out;
};

struct Plan {
  cufftType type = CUFFT_C2C;
  // A packed real array has padding if it is transformed in place.
  std::shared_ptr<const fft::Transform> apart, in_place;
};

using Entry = Entries<library, "cufftSetStream", Plan>;

void require_size(bool condition) {
  if (!condition) throw Failure{CUFFT_INVALID_SIZE};
}

int64_t multiply(int64_t a, int64_t b) {
  int64_t product = 0;
  require_size(!__builtin_mul_overflow(a, b, &product));
  return product;
}

// The last axis has `length` elements, in the room for `room` if it is packed.
fft::Array lay_out(const Description& plan, const Embedding& given, int64_t length, int64_t room) {
  const bool is_packed = given.sizes.empty();
  fft::Array array{{plan.sizes.begin(), plan.sizes.end()},
                   std::vector<ptrdiff_t>(plan.sizes.size())};
  array.sizes.back() = length;
  int64_t step = is_packed ? 1 : given.step;
  require_size(step > 0);
  for (size_t axis = plan.sizes.size(); axis-- > 0;) {
    array.steps[axis] = step;
    const int64_t own = axis + 1 == plan.sizes.size() ? room : plan.sizes[axis];
    const int64_t stored = is_packed || axis == 0 ? own : given.sizes[axis];
    require_size(std::cmp_greater_equal(stored, array.sizes[axis]));
    step = multiply(step, stored);
  }
  if (plan.batches == 1) return array;
  require_size(is_packed || given.distance > 0);
  array.sizes.insert(array.sizes.begin(), plan.batches);
  array.steps.insert(array.steps.begin(), is_packed ? step : given.distance);
  multiply(plan.batches, array.steps.front());
  return array;
}

std::shared_ptr<const fft::Transform> describe(const Description& plan, bool is_in_place) {
  constexpr std::array types{CUFFT_C2C, CUFFT_R2C, CUFFT_C2R, CUFFT_Z2Z, CUFFT_D2Z, CUFFT_Z2D};
  const auto index = std::ranges::find(types, plan.type) - types.begin();
  if (index == std::ssize(types)) throw Failure{CUFFT_INVALID_TYPE};
  require_size(plan.batches > 0 && std::ranges::min(plan.sizes) > 0);
  fft::Transform transform{static_cast<Kind>(index % 3), index >= 3};

  const int64_t whole = plan.sizes.back();
  const int64_t half = whole / 2 + 1;
  const auto side = [&](const Embedding& given, bool is_real) {
    if (transform.kind == Kind::complex) return lay_out(plan, given, whole, whole);
    return is_real ? lay_out(plan, given, whole, is_in_place ? 2 * half : whole)
                   : lay_out(plan, given, half, half);
  };
  transform.in = side(plan.in, transform.kind == Kind::from_real);
  transform.out = side(plan.out, transform.kind == Kind::to_real);
  // ducc would make a pass for an axis of one element, and has a better method for one long line.
  for (size_t axis = transform.in.sizes.size() - 1; axis-- > 0;) {
    if (transform.in.sizes[axis] != 1) continue;
    for (fft::Array* array : {&transform.in, &transform.out}) {
      array->sizes.erase(array->sizes.begin() + axis);
      array->steps.erase(array->steps.begin() + axis);
    }
  }
  const size_t first = plan.batches > 1 ? 1 : 0;
  transform.axes.resize(transform.in.sizes.size() - first);
  std::iota(transform.axes.begin(), transform.axes.end(), first);
  const double points =
      std::accumulate(plan.sizes.begin(), plan.sizes.end(), 1.0, std::multiplies());
  transform.nanoseconds = static_cast<double>(plan.batches) * points * std::log2(2 * points) / 4;
  return std::make_shared<fft::Transform>(std::move(transform));
}

// Each of these takes the arguments with which a family of functions describes a transform.
Description line(int x, cufftType type, int batches) { return {{x}, type, batches}; }
Description plane(int x, int y, cufftType type) { return {{x, y}, type}; }
Description box(int x, int y, int z, cufftType type) { return {{x, y, z}, type}; }

template <class Int>
Description many(int rank, Int* sizes, Int* in_sizes, Int in_step, Int in_distance, Int* out_sizes,
                 Int out_step, Int out_distance, cufftType type, Int batches) {
  require_size(rank >= 1 && rank <= 3 && sizes);
  Description plan{{sizes, sizes + rank}, type, batches};
  if (in_sizes && out_sizes) {
    plan.in = {{in_sizes, in_sizes + rank}, in_step, in_distance};
    plan.out = {{out_sizes, out_sizes + rank}, out_step, out_distance};
  }
  return plan;
}

Plan make(const Description& plan) {
  return {plan.type, describe(plan, false), describe(plan, true)};
}

void add(cufftHandle* handle, Plan plan) {
  static std::atomic<int> last = 0;
  at(handle) = ++last;
  Entry::Contexts::add<void*>(std::make_shared<Plan>(std::move(plan)),
                              reinterpret_cast<void*>(key_of(*handle)));
}

void create(cufftHandle* handle) { add(handle, {}); }

// The CPU needs no work area, but programs may not expect to allocate nothing.
void give_work_bytes(size_t* bytes) { at(bytes) = 1; }

template <auto read>
struct Family;
template <class... Parameters, Description (*read)(Parameters...)>
struct Family<read> {
  static void plan(cufftHandle* handle, Parameters... arguments) {
    add(handle, make(read(arguments...)));
  }
  static void estimate(Parameters... arguments, size_t* work_bytes) {
    make(read(arguments...));
    give_work_bytes(work_bytes);
  }
  static void get_size(cufftHandle handle, Parameters... arguments, size_t* work_bytes) {
    Entry::context_at(handle);
    estimate(arguments..., work_bytes);
  }
  static void make_plan(cufftHandle handle, Parameters... arguments, size_t* work_bytes) {
    *Entry::context_at(handle) = make(read(arguments...));
    if (work_bytes) give_work_bytes(work_bytes);
  }
};

using Many64 = Family<many<long long>>;

template <auto function>
void with_types(__LW_TYPED_PLAN) {
  const std::map<std::pair<cudaDataType, cudaDataType>, cufftType> types{
      {{CUDA_C_32F, CUDA_C_32F}, CUFFT_C2C}, {{CUDA_R_32F, CUDA_C_32F}, CUFFT_R2C},
      {{CUDA_C_32F, CUDA_R_32F}, CUFFT_C2R}, {{CUDA_C_64F, CUDA_C_64F}, CUFFT_Z2Z},
      {{CUDA_R_64F, CUDA_C_64F}, CUFFT_D2Z}, {{CUDA_C_64F, CUDA_R_64F}, CUFFT_Z2D}};
  if (!types.contains({in_type, out_type}) || (compute != in_type && compute != out_type)) {
    lack("a transform of those types");
  }
  function(plan, rank, sizes, in_sizes, in_step, in_distance, out_sizes, out_step, out_distance,
           types.at({in_type, out_type}), batches, work_bytes);
}

void get_size(cufftHandle handle, size_t* work_bytes) {
  Entry::context_at(handle);
  give_work_bytes(work_bytes);
}

template <class T>
void ignore(cufftHandle handle, T) {
  Entry::context_at(handle);
}

void get_version(int* version) { at(version) = CUFFT_VERSION; }

decltype(&lanewise_transform) load_module(const raw::Device& device) {
  static const auto function = [&]() -> decltype(&lanewise_transform) {
    const bool has_avx2 = device.properties().architecture != "sse2";
    const SharedLibrary module(protocol::private_folder() /
                               (has_avx2 ? "libfft_avx2.so" : "libfft_sse2.so"));
    return module["lanewise_transform"];
  }();
  return function;
}

using Call = std::pair<Submission, std::shared_ptr<Plan>>;

void execute(const Call& call, void* in, void* out, int direction) {
  const auto& [submission, plan] = call;
  require(plan->apart != nullptr, raw::Status::invalid_handle);
  const std::shared_ptr<const fft::Transform>& transform = in == out ? plan->in_place : plan->apart;
  const auto check = [&](const char* name, const void* start, const fft::Array& array,
                         bool is_real) {
    int64_t span = 1;
    for (size_t i = 0; i < array.sizes.size(); ++i) span += (array.sizes[i] - 1) * array.steps[i];
    submission.check_array(name, start, span,
                           (transform->is_double ? 8UL : 4UL) * (is_real ? 1 : 2));
  };
  check("the input", in, transform->in, transform->kind == Kind::from_real);
  check("the output", out, transform->out, transform->kind == Kind::to_real);
  if (transform->kind == Kind::complex) {
    require(direction == CUFFT_FORWARD || direction == CUFFT_INVERSE);
    if (in == out && transform->in.steps != transform->out.steps) {
      lack("a transform in place that changes the layout");
    }
  }
  submission.enqueue(transform->nanoseconds,
                     [=, run = load_module(submission.stream.device)](cpu::Team& team) {
                       run(*transform, in, out, direction == CUFFT_FORWARD, team);
                     });
}

template <cufftType type, class... Direction>
void execute_as(const Call& call, void* in, void* out, Direction... direction) {
  if (call.second->apart && call.second->type != type) throw Failure{CUFFT_INVALID_TYPE};
  execute(call, in, out, (0 + ... + direction));
}

}  // namespace

#define LANEWISE_PLAIN(name, ...) LANEWISE_DEFINE(name, Entry::plain<#name, __VA_ARGS__>)
#define LANEWISE_MAKES(end, Kind)                     \
  LANEWISE_PLAIN(cufftMakePlan##end, Kind::make_plan) \
  LANEWISE_PLAIN(cufftGetSize##end, Kind::get_size)
#define LANEWISE_PLANS(end, read)                            \
  LANEWISE_PLAIN(cufftPlan##end, Family<read>::plan)         \
  LANEWISE_PLAIN(cufftEstimate##end, Family<read>::estimate) \
  LANEWISE_MAKES(end, Family<read>)
#define LANEWISE_EXECUTES(type, ...) \
  LANEWISE_DEFINE(                   \
      cufftExec##type,               \
      Entry::work<"cufftExec" #type, execute_as<CUFFT_##type __VA_OPT__(, ) __VA_ARGS__>>)

LANEWISE_PLANS(1d, line)
LANEWISE_PLANS(2d, plane)
LANEWISE_PLANS(3d, box)
LANEWISE_PLANS(Many, many<int>)
LANEWISE_MAKES(Many64, Many64)
LANEWISE_PLAIN(cufftXtMakePlanMany, with_types<Many64::make_plan>)
LANEWISE_PLAIN(cufftXtGetSizeMany, with_types<Many64::get_size>)
LANEWISE_PLAIN(cufftCreate, create)
LANEWISE_PLAIN(cufftGetSize, get_size)
LANEWISE_PLAIN(cufftSetWorkArea, ignore<void*>)
LANEWISE_PLAIN(cufftSetAutoAllocation, ignore<int>)
LANEWISE_PLAIN(cufftGetVersion, get_version)
LANEWISE_PLAIN(cufftGetProperty, get_property<CUFFT_VER_MAJOR>)
LANEWISE_DEFINE(cufftDestroy, Entry::destroy<"cufftDestroy">)
LANEWISE_DEFINE(cufftSetStream, Entry::put_stream)
LANEWISE_DEFINE(cufftXtExec, Entry::work<"cufftXtExec", execute>)
LANEWISE_EXECUTES(C2C, int)
LANEWISE_EXECUTES(Z2Z, int)
LANEWISE_EXECUTES(R2C)
LANEWISE_EXECUTES(D2Z)
LANEWISE_EXECUTES(C2R)
LANEWISE_EXECUTES(Z2D)
