#include <torch/extension.h>

#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAGuard.h>

template <class T>
__global__ void scaled_add(const T *x, const T *y, T *out, float scale, int64_t count) {
  const int64_t i = blockIdx.x * int64_t(blockDim.x) + threadIdx.x;
  if (i < count) out[i] = x[i] * scale + y[i];
}

at::Tensor scaled_add_on_gpu(const at::Tensor &x, const at::Tensor &y, double scale) {
  TORCH_CHECK(x.is_cuda() && x.device() == y.device() && x.sizes() == y.sizes(), "two like tensors on one GPU are needed");
  const c10::cuda::CUDAGuard guard(x.device());
  const at::Tensor left = x.contiguous(), right = y.contiguous(), out = at::empty_like(left);
  if (x.numel() == 0) return out;
  AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, x.scalar_type(), "scaled_add", [&] {
    scaled_add<<<(x.numel() + 255) / 256, 256, 0, at::cuda::getCurrentCUDAStream()>>>(
        left.data_ptr<scalar_t>(), right.data_ptr<scalar_t>(), out.data_ptr<scalar_t>(), scale, x.numel());
  });
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return out;
}
