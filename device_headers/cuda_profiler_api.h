// Only host code, which is skipped, can use what this header has.
#pragma once
