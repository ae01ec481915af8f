// Real code to place samples in: inlining, a library header, and a division, whose slow path the
// compiler appends to the kernel. Tests find lines by their text.
#include "helpers.cuh"

extern "C" __global__ void nested(float *data, float divisor) {
    float loaded = data[threadIdx.x];
    float squared = square_neighbour(loaded);
    __syncthreads();
    data[0] = squared / divisor;
}
