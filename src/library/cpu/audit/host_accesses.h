#pragma once

// Catches the host in memory that it must not use, by closing those pages while the device is idle.
// A page opens again at the first fault: silently if the device is at work, and else with a report.

#include "cpu/audit/allocations.h"
#include "cpu/audit/operation.h"

namespace lanewise::cpu::audit {

using Operations = std::vector<std::shared_ptr<const Operation>>;

// For an allocation that the program has just been given.
void guard(const std::shared_ptr<Allocation>& allocation);

// After work whose writes are not seen. Whatever it touched is open.
void trust_open_memory();

void note_device_busy();
void note_device_idle();

// Closes device memory, and the host's memory that the `unseen` operations use. That is slow, so
// where the host has often been before, it is done ever more seldom.
void close_pages(const HostStack& where, const std::function<Operations()>& unseen);
// The host has waited for some operations.
void open_host_pages();

}  // namespace lanewise::cpu::audit
