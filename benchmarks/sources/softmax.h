#pragma once

#include "tensors.h"

std::string softmax(const Tensors &tensors);
