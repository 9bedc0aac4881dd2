#pragma once

#include "cache/store.h"
#include "protocol/parse.h"

namespace lanewise::cache {

// Parses a program, unless the cache has a result for which no file that was read or sought has
// changed. Where the files live makes no difference. `files` gets those files.
protocol::ParsedProgram parse(Store& store, protocol::ParseRequest request,
                              protocol::Files* files = nullptr);

// Whether the disk now differs from what a compile of `request` saw.
bool have_changed(const protocol::Inputs& inputs, protocol::ParseRequest request);

// A request's bytes without the places of its files, and the same request with roots to match.
std::string remove_places(protocol::ParseRequest& request);

// The metadata of an entry that holds a whole program.
CacheMetadata describe_program(const protocol::ParsedProgram& program, CacheFormat format,
                               int compute_capability);

}  // namespace lanewise::cache
