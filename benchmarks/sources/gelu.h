#pragma once

#include "tensors.h"

std::string gelu(const Tensors &tensors);
