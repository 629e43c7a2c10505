#include <iostream>

#include "bitonic_sort.h"
#include "convolve.h"
#include "cross_entropy.h"
#include "gelu.h"
#include "gravity.h"
#include "histogram.h"
#include "layer_norm.h"
#include "matmul.h"
#include "prefix_sum.h"
#include "quantise.h"
#include "rotary.h"
#include "softmax.h"
#include "transpose.h"

int main() {
  for (auto *operation : {softmax, layer_norm, gelu, rotary, transpose, prefix_sum, histogram, convolve, bitonic_sort,
                          quantise, cross_entropy, gravity, matmul})
    std::cout << operation(Tensors{}) << "\n";
}
