static __global__ void square(long *value) { *value *= *value; }

// Returns what went wrong, or null.
const char *square_on_gpu(long *value) {
  long *on_gpu = nullptr;
  cudaError_t status = cudaMalloc(&on_gpu, sizeof *value);
  if (!status) status = cudaMemcpy(on_gpu, value, sizeof *value, cudaMemcpyHostToDevice);
  if (!status) {
    square<<<1, 1>>>(on_gpu);
    status = cudaGetLastError();
  }
  if (!status) status = cudaMemcpy(value, on_gpu, sizeof *value, cudaMemcpyDeviceToHost);
  if (on_gpu) (void)cudaFree(on_gpu);
  return status ? cudaGetErrorString(status) : nullptr;
}
