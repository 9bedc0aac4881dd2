// The device runtime's calls, and the start of a kernel that the host launches.

#include "thread.h"

namespace lanewise::cuda {
namespace {

IN_SHARED_MEMORY Id null_stream;

const Caller& count_call(const Thread& thread) {
  if (thread.board->is_tallied) fetch_add(thread.board->tally.counts.other_calls, 1);
  return thread.caller;
}

void note_size(uint32_t& most, uint32_t size) {
  if (size > peek(most)) raise_to(most, size);
}

}  // namespace

extern "C" {

extern const uint32_t lanewise_thread_bytes = sizeof(Thread);

void lanewise_enter_root(const abi::Setup& setup, Thread& thread) {
  thread.caller = {{setup.storage}, root, 0, (Id*)&null_stream, /*has_company=*/false};
  thread.board = setup.board;
  if ((__nvvm_read_ptx_sreg_tid_x() | __nvvm_read_ptx_sreg_tid_y() |
       __nvvm_read_ptx_sreg_tid_z()) == 0) {
    null_stream = 0;
    if ((__nvvm_read_ptx_sreg_ctaid_x() | __nvvm_read_ptx_sreg_ctaid_y() |
         __nvvm_read_ptx_sreg_ctaid_z()) == 0) {
      // The resident grid retires this one as it does any other.
      thread.caller.queue.ready_ring().push(root);
      if (setup.board->is_tallied && setup.board->tally.start == 0)
        setup.board->tally.start = now();
    }
  }
  __syncthreads();
}

Status lanewise_nested_launch(uint64_t, void* stream, void* kernel, const void* arguments,
                              uint32_t grid_x, uint32_t grid_y, uint32_t grid_z, uint32_t block_x,
                              uint32_t block_y, uint32_t block_z, uint32_t shared_bytes,
                              uint32_t argument_bytes, uint32_t max_threads, const Thread& thread) {
  const Request request{kernel_id(reinterpret_cast<uint64_t>(kernel)),
                        {grid_x, grid_y, grid_z},
                        {block_x, block_y, block_z},
                        shared_bytes,
                        max_threads};
  const Status status =
      thread.caller.launch(reinterpret_cast<uint64_t>(stream), request,
                           __builtin_assume_aligned(arguments, 16), argument_bytes);
  if (status == Status::success && !thread.caller.has_company) {
    note_size(thread.board->most_threads, block_x * block_y * block_z);
    if (shared_bytes != 0) note_size(thread.board->most_shared_bytes, shared_bytes);
  }
  return status;
}

void* lanewise_nested_create(const Thread& thread) {
  return reinterpret_cast<void*>(count_call(thread).create());
}

Status lanewise_nested_destroy(void* handle, const Thread& thread) {
  return count_call(thread).destroy(reinterpret_cast<uint64_t>(handle));
}

Status lanewise_nested_record(uint64_t, void* stream, void* event, const Thread& thread) {
  return count_call(thread).record(reinterpret_cast<uint64_t>(stream),
                                   reinterpret_cast<uint64_t>(event));
}

Status lanewise_nested_wait(uint64_t, void* stream, void* event, const Thread& thread) {
  return count_call(thread).wait(reinterpret_cast<uint64_t>(stream),
                                 reinterpret_cast<uint64_t>(event));
}

}  // extern "C"
}  // namespace lanewise::cuda
