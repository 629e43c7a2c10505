#pragma once

#include "tensors.h"

std::string gravity(const Tensors &tensors);
