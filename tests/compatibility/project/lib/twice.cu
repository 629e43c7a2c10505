#include "mathlib.h"

__device__ char sized_by_header[IN_HEADER];
__device__ int twice(int x) { return 2 * sized_by_header[x]; }

int from_header() { return IN_HEADER; }
