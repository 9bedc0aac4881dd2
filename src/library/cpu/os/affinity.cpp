#include "cpu/os/affinity.h"

#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <vector>

#include "support/shared_library.h"

namespace lanewise::cpu {
namespace {

using Sets = std::array<cpu_set_t, Cores().size() / CPU_SETSIZE>;

// 0 is this thread.
Cores affinity_of(pid_t thread) {
  Sets sets{};
  sched_getaffinity(thread, sizeof sets, sets.data());
  return std::bit_cast<Cores>(sets);
}

// Empty unless GNU's OpenMP is loaded and binds threads.
std::vector<Cores> openmp_places() {
  constexpr const char* name = "libgomp.so.1";
  if (!dlopen(name, RTLD_NOW | RTLD_NOLOAD)) return {};
  const SharedLibrary library(name);
  int (*count_places)() = library["omp_get_num_places"];
  int (*count_cores)(int place) = library["omp_get_place_num_procs"];
  void (*list_cores)(int place, int* cores) = library["omp_get_place_proc_ids"];
  std::vector<Cores> places(count_places());
  for (int place = 0; place < std::ssize(places); ++place) {
    std::vector<int> cores(count_cores(place));
    list_cores(place, cores.data());
    for (const int core : cores) places[place].set(core);
  }
  return places;
}

}  // namespace

Cores parents_cores() { return affinity_of(getppid()); }

Cores usable_cores() {
  Cores cores = affinity_of(getpid());
  if (const std::vector<Cores> places = openmp_places(); !places.empty() && places[0] == cores) {
    for (const Cores& place : places) cores |= place;
  }
  return cores;
}

void run_on(const Cores& cores) {
  const auto sets = std::bit_cast<Sets>(cores);
  sched_setaffinity(0, sizeof sets, sets.data());
}

KeptAffinity::KeptAffinity() : before_(affinity_of(0)) {}

KeptAffinity::~KeptAffinity() {
  if (affinity_of(0) != before_) run_on(before_);
}

}  // namespace lanewise::cpu
