#include "mathlib.h"

int base(void) { return IN_HEADER; }
