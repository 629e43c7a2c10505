// A launch from device code, which the interpreter refuses.
#include <cstdio>

__global__ void child(int value) { printf("child %d\n", value); }
__global__ void parent() { child<<<1, 1>>>(1); }

int main() {
  parent<<<1, 1>>>();
  printf("%d\n", cudaDeviceSynchronize());
}
