#pragma once

#include <clang/Lex/Preprocessor.h>

#include <string>

namespace lanewise::frontend {

// Mends what nvcc takes in a launch and Clang does not: split brackets, as in Visual Studio's
// `k << <1, 1 >> > ()`, and a shape in braces, as in `k<<<{2, 2}, 1>>>()`. Lines keep their
// numbers. Returns whether the text changed.
bool mend_launches(std::string& text);

// Does the same to each of the user's headers as it is included.
void mend_launches_in_headers(clang::Preprocessor& preprocessor);

}  // namespace lanewise::frontend
