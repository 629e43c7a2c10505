// The library's public types.
#pragma once

#include <string>

struct Tensors {
  void *in, *other, *out;
  int rows, columns;
  bool half;
};
