// What kernels can use of cuRAND's host API. That this header exists spares a source that has no
// host code the slower parse for absent libraries.
#pragma once

using curandDirectionVectors32_t = unsigned[32];
using curandDirectionVectors64_t = unsigned long long[64];
