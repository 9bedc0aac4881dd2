#pragma once

#include "protocol/work.h"

namespace lanewise::fusion {

// Counts what one launch does, for people to read. No proof rests on it.
WorkAnalysis analyze_work(const protocol::WorkRequest& request);

}  // namespace lanewise::fusion
