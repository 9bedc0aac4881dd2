// Only host code can use what this header has.
#pragma once
