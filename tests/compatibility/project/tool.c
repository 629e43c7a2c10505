#include <stdio.h>

#include "blas.h"

int main(int count, char **words) {
    offload_context *gpu = offload_create();
    if (count > 1 && (offload_open_for(gpu, &blas_library) || blas_launch_scale(gpu, offload_shape_1d(1, 1), NULL)))
        puts(offload_message(gpu));
    offload_close(gpu);
    printf("%d\n", FROM_SCONS);
}
