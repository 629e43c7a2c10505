#include <torch/extension.h>

at::Tensor scaled_add_on_gpu(const at::Tensor &x, const at::Tensor &y, double scale);

static at::Tensor scaled_add_on_cpu(const at::Tensor &x, const at::Tensor &y, double scale) { return x * scale + y; }

TORCH_LIBRARY(fused, library) { library.def("scaled_add(Tensor x, Tensor y, float scale) -> Tensor"); }
TORCH_LIBRARY_IMPL(fused, CPU, library) { library.impl("scaled_add", scaled_add_on_cpu); }
TORCH_LIBRARY_IMPL(fused, CUDA, library) { library.impl("scaled_add", scaled_add_on_gpu); }

PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("scaled_add_on_gpu", scaled_add_on_gpu); }
