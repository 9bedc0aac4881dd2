// A matrix product on a stream.

#include "core/submit.h"
#include "core/check_usage.h"
#include "core/recorder.h"
#include "lanewise/stream.h"
#include "matmul/algorithm.h"

namespace lanewise {

void Stream::matmul(const Matmul& product, const MatmulBuffers& buffers) const {
  const matmul::BoundRequest bound = matmul::check(state_->device, product, buffers);
  if (auto* recorder = core::Diversion::recorder_for(*state_)) return recorder->add_matmul(bound);
  std::array<void*, matmul::most_operands> addresses{};
  for (std::size_t i = 0; i < bound.buffers.size(); ++i) {
    core::check_has_memory(bound.buffers[i]);
    addresses.at(i) = core::Access::address(bound.buffers[i]);
  }
  const matmul::Algorithm::Command command =
      matmul::Algorithm::find(state_->device, bound.request, addresses)
          ->command(bound.request, addresses);

  observe::submit(*state_, {observe::Kind::matmul, "matmul"}, [&] {
    if (const auto* launch = std::get_if<backend::LaunchCommand>(&command)) {
      state_->queue->launch(*launch->code, launch->config, launch->arguments.span());
    } else {
      state_->queue->multiply(std::get<backend::ProductCommand>(command));
    }
  });
  state_->note_submitted(buffers.c, bound.buffers);
}

}  // namespace lanewise
