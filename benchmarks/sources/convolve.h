#pragma once

#include <array>

#include "tensors.h"

struct Window {
  std::array<int, 2> size = {5, 5};
  int area() const { return size[0] * size[1]; }
};

std::string convolve(const Tensors &tensors);
