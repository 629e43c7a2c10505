#pragma once

#include "tensors.h"

std::string quantise(const Tensors &tensors);
