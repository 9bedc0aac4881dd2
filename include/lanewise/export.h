#pragma once

#define LANEWISE_API __attribute__((visibility("default")))
