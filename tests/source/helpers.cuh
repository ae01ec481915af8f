// Inlined into nested.cu. Tests find lines by their text.
__device__ __forceinline__ float square_neighbour(float value) {
    float other = __shfl_xor_sync(~0u, value, 1);
    return __fmul_rn(other, other);
}
