#pragma once

#include "tensors.h"

std::string prefix_sum(const Tensors &tensors);
