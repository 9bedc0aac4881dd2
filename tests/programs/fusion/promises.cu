// usage: promises CASE [MILLISECONDS BEFORE THE END]
// Each case first runs a loop for so long that its launches are held back and fused.
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include "../own/check.h"

constexpr int n = 1 << 16;
// It ends in the middle of a trace.
constexpr int turns = 203;

__constant__ int increment;

__global__ void add(int* to, const int* from) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = from[i] + increment;
}
__global__ void copy_back(int* to, const int* from, long long stray) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i + stray] = from[i];
}

int *values, *temporary;

void take_turn(long long stray = 0) {
  add<<<n / 256, 256>>>(temporary, values);
  copy_back<<<n / 256, 256>>>(values, temporary, stray);
}

void set_increment(int value) { OK(cudaMemcpyToSymbol(increment, &value, sizeof value)); }

int last_of(const int* array) {
  int value = 0;
  OK(cudaMemcpy(&value, array + n - 1, sizeof value, cudaMemcpyDefault));
  return value;
}

void poll() {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (static_cast<volatile int*>(values)[n - 1] != turns &&
         std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  CHECK(values[n - 1] == turns);
}

void time_with_events() {
  std::vector<cudaEvent_t> events(41);
  for (cudaEvent_t& event : events) {
    OK(cudaEventCreate(&event));
    OK(cudaEventRecord(event));
    for (int turn = 0; turn < 20; ++turn) take_turn();
  }
  OK(cudaEventSynchronize(events.back()));
  for (size_t i = 1; i < events.size(); ++i) {
    float milliseconds = 0;
    OK(cudaEventElapsedTime(&milliseconds, events[i - 1], events[i]));
    CHECK(milliseconds > 0.001f);
  }
}

void change_constant() {
  set_increment(5);
  for (int turn = 0; turn < turns; ++turn) take_turn();
  CHECK(last_of(values) == 6 * turns);
}

void fault() {
  for (int turn = 0; turn < turns; ++turn) take_turn(turn == 150 ? 1LL << 40 : turn % 2 * n);
  CHECK(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
}

void fork_child() {
  const pid_t child = fork();
  if (child == 0) _exit(values[n - 1] != turns);
  int status = -1;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

int main(int count, char** words) {
  const std::string name = words[1];
  values = managed<int>(2 * n);
  OK(cudaMalloc(&temporary, n * sizeof(int)));
  set_increment(1);
  for (int turn = 0; turn < turns; ++turn) take_turn();
  if (name == "temporary") CHECK(last_of(temporary) == turns);
  if (name == "poll") poll();
  if (name == "events") time_with_events();
  if (name == "constant") change_constant();
  if (name == "fault") fault();
  if (name == "fork") fork_child();
  if (count > 2) std::this_thread::sleep_for(std::chrono::milliseconds(atoi(words[2])));
  return report();
}
