// The prelude defines these operators for the device.
#pragma once
