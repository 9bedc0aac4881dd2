#pragma once

#include <vector>

#include "frontend/host/damage.h"

namespace lanewise::frontend {

// Checks each place where host code names a kernel template, or a template that leads to one. What
// decides the template's arguments there is required of `damage`. Returns the names that Clang
// could not resolve, each of which may be a kernel that is missing.
std::vector<clang::Token> find_lost_launches(const Tokens& tokens, const Survey& survey,
                                             Damage& damage);

}  // namespace lanewise::frontend
