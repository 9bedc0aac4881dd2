// The device runtime is in the prelude.
#pragma once
