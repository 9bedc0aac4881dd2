#pragma once

#include <lanewise/keywords.h>
