#pragma once

#include "tensors.h"

std::string rotary(const Tensors &tensors);
