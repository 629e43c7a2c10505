#pragma once

#include "tensors.h"

std::string histogram(const Tensors &tensors);
