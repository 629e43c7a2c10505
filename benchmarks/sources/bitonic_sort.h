#pragma once

#include "tensors.h"

std::string bitonic_sort(const Tensors &tensors);
