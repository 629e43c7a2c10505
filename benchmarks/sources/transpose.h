#pragma once

#include "tensors.h"

std::string transpose(const Tensors &tensors);
