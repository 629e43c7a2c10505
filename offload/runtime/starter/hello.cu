#include <cstdio>

__global__ void square(int *value) { *value *= *value; }

int main() {
  int value = 7;
  int *on_gpu = nullptr;
  cudaError_t status = cudaMalloc(&on_gpu, sizeof value);
  if (!status) status = cudaMemcpy(on_gpu, &value, sizeof value, cudaMemcpyHostToDevice);
  if (!status) {
    square<<<1, 1>>>(on_gpu);
    status = cudaGetLastError();
  }
  if (!status) status = cudaMemcpy(&value, on_gpu, sizeof value, cudaMemcpyDeviceToHost);
  if (status) {
    std::printf("The GPU is not usable: %s\n", cudaGetErrorString(status));
    return 1;
  }
  std::printf("The GPU says that 7 squared is %d.\n", value);
}
