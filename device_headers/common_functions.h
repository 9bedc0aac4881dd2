// The prelude already declares all that this header has.
#pragma once
