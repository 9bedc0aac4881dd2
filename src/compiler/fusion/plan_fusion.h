#pragma once

#include "protocol/fusion.h"

namespace lanewise::fusion {

protocol::FusionPlan plan_fusion(const protocol::FusionRequest& request);

}  // namespace lanewise::fusion
