#pragma once

#include <lanewise/vector_types.h>
