#pragma once

#include "gpu.h"

// Writes 0, 1, 4, 9 and so on to host memory.
cudaError_t compute_squares(long *out, int count);
