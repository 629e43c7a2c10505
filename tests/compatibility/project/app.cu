#include <stdio.h>

#define IN_SOURCE 11

__device__ char sized_by_source[IN_SOURCE];
__device__ int twice(int);
__global__ void fill(int *p) { *p = twice(sized_by_source[*p]); }

int from_header(), from_setting();
int main() { printf("%d %d %d\n", IN_SOURCE, from_header(), from_setting()); }
