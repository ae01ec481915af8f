// Five kernels, each limited by something else. Build and profile them with:
//     nvcc -O2 -lineinfo -o demo demo.cu && kprof --set full --page summary ./demo

#include <cstdio>
#include <cstdlib>

constexpr int SIDE = 4096;
constexpr int TILE = 32;
constexpr int ROWS = 8; // a block is TILE x ROWS threads, and moves one TILE x TILE tile

// Neighbouring threads read neighbours, but write a whole row apart: each 32-byte sector that is
// written carries 4 useful bytes.
__global__ void transpose_naive(const float *in, float *out) {
    int x = blockIdx.x * TILE + threadIdx.x;
    int y = blockIdx.y * TILE + threadIdx.y;
    for (int row = 0; row < TILE; row += ROWS)
        out[x * SIDE + y + row] = in[(y + row) * SIDE + x];
}

template <int PITCH> __device__ void transpose_tile(const float *in, float *out) {
    __shared__ float tile[TILE][PITCH];
    int x = blockIdx.x * TILE + threadIdx.x;
    int y = blockIdx.y * TILE + threadIdx.y;
    for (int row = 0; row < TILE; row += ROWS)
        tile[threadIdx.y + row][threadIdx.x] = in[(y + row) * SIDE + x];
    __syncthreads();
    x = blockIdx.y * TILE + threadIdx.x;
    y = blockIdx.x * TILE + threadIdx.y;
    for (int row = 0; row < TILE; row += ROWS)
        out[(y + row) * SIDE + x] = tile[threadIdx.x][threadIdx.y + row];
}

// Shared memory turns the tile, so both sides are contiguous. But a column lies in one bank.
__global__ void transpose_tiled(const float *in, float *out) {
    transpose_tile<TILE>(in, out);
}

// One spare word a row spreads a column over all the banks, which leaves DRAM as the limit.
__global__ void transpose_padded(const float *in, float *out) {
    transpose_tile<TILE + 1>(in, out);
}

// A thousand multiply-adds for each value loaded.
__global__ void logistic_map(const float *in, float *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = in[i];
#pragma unroll 50
    for (int step = 0; step < 500; step++)
        x = fmaf(-x, x, x) * 3.7f;
    out[i] = x;
}

// One block runs on one SM, while all the others stand idle.
__global__ void sum_one_block(const float *in, int count, float *sum) {
    float part = 0;
    for (int i = threadIdx.x; i < count; i += blockDim.x)
        part += in[i];
    atomicAdd(sum, part);
}

static void check(cudaError_t error) {
    if (error == cudaSuccess)
        return;
    fprintf(stderr, "demo: %s\n", cudaGetErrorString(error));
    exit(1);
}

int main() {
    constexpr int COUNT = SIDE * SIDE;
    static float host[COUNT];
    for (int i = 0; i < COUNT; i++)
        host[i] = float(i % 997 + 1) / 1000;
    float *a, *b, *sum;
    check(cudaMalloc(&a, sizeof(host)));
    check(cudaMalloc(&b, sizeof(host)));
    check(cudaMalloc(&sum, sizeof(*sum)));
    check(cudaMemcpy(a, host, sizeof(host), cudaMemcpyHostToDevice));
    check(cudaMemset(sum, 0, sizeof(*sum)));

    dim3 grid(SIDE / TILE, SIDE / TILE), block(TILE, ROWS);
    transpose_naive<<<grid, block>>>(a, b);
    transpose_tiled<<<grid, block>>>(b, a);
    transpose_padded<<<grid, block>>>(a, b);
    logistic_map<<<COUNT / 256, 256>>>(b, a);
    sum_one_block<<<1, 256>>>(a, COUNT / 16, sum);
    check(cudaGetLastError());

    float total;
    check(cudaMemcpy(&total, sum, sizeof(total), cudaMemcpyDeviceToHost));
    printf("mean %.2f\n", total / (COUNT / 16));
    return 0;
}
