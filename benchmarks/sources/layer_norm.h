#pragma once

#include "tensors.h"

std::string layer_norm(const Tensors &tensors);
