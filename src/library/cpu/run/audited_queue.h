#pragma once

#include "backend/backend.h"

namespace lanewise::cpu {

// Wraps a CPU's queue, for a whole program's stream under `lanewise check`. Work is done before the
// call that submits it returns, unless it may wait for the host. So every run is alike, and the
// host can be caught in memory that a GPU would still be using.
std::unique_ptr<backend::Queue> audit_queue(std::unique_ptr<backend::Queue> queue,
                                            backend::AddressMap& memory);

// The program has learnt that a queue's work has ended, up to a marker if there is one.
void note_seen(backend::Queue& queue, const backend::Marker* until = nullptr);

}  // namespace lanewise::cpu
