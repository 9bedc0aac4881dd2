#pragma once

#include "backend/address_map.h"
#include "backend/replay.h"
#include "cpu/audit/operation.h"

namespace lanewise::cpu::audit {

// Both note which bytes are initialised now, and give the operation its footprint.
void note_transfer(Operation& operation, const backend::CopyCommand& copy,
                   backend::AddressMap& memory);
void note_transfer(Operation& operation, const backend::FillCommand& fill,
                   backend::AddressMap& memory);

}  // namespace lanewise::cpu::audit
