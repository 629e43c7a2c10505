#pragma once

#include "tensors.h"

std::string cross_entropy(const Tensors &tensors);
