#pragma once

#include "tensors.h"

std::string matmul(const Tensors &tensors);
