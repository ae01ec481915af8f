// Real code for the stand-in to load and to place samples in. Tests find lines by their text.

__device__ __forceinline__ float scale(float value, float factor) {
    return __fmul_rn(value, factor);
}

extern "C" __global__ void saxpy(float factor, const float *x, float *y, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count)
        return;
    float loaded = x[i];
    float scaled = scale(loaded, factor);
    y[i] += scaled;
}

__global__ void fill(float *y, float value) {
    y[blockIdx.x * blockDim.x + threadIdx.x] = value;
}
