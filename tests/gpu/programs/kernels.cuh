// Kernels whose bytes, operations and limit are known by construction.

#include <cstdint>

constexpr int CHAINS = 8;
constexpr uint32_t CHASE_NODES = 1U << 26;
constexpr int STRIDE = 8; // floats: each thread has a 32-byte sector to itself

static __device__ __forceinline__ size_t thread_index() {
    return size_t(blockIdx.x) * blockDim.x + threadIdx.x;
}

static __device__ __forceinline__ uint64_t device_ns() {
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

// CHAINS multiply-adds a step, and no other. The additions are spelled out so that none is fused.
static __device__ __forceinline__ float multiply_adds(int steps, float factor) {
    float chain[CHAINS];
#pragma unroll
    for (int i = 0; i < CHAINS; i++)
        chain[i] = __fadd_rn(factor, float(threadIdx.x + i));
#pragma unroll 32
    for (int step = 0; step < steps; step++)
#pragma unroll
        for (int i = 0; i < CHAINS; i++)
            chain[i] = __fmaf_rn(chain[i], factor, 0.5f);
    float sum = 0;
#pragma unroll
    for (int i = 0; i < CHAINS; i++)
        sum = __fadd_rn(sum, chain[i]);
    return sum;
}

#define KERNEL extern "C" __global__ void

KERNEL stream_copy(const float4 *in, float4 *out) {
    out[thread_index()] = in[thread_index()];
}

KERNEL fma_chain(float *out, int steps, float factor) {
    out[thread_index()] = multiply_adds(steps, factor);
}

KERNEL one_block(float *out, int steps, float factor) {
    out[thread_index()] = multiply_adds(steps, factor);
}

// A linear congruential step of full period: one cycle through every node.
KERNEL setup_chase(uint32_t *next) {
    next[thread_index()] = (uint32_t(thread_index()) * 1664525U + 1013904223U) % CHASE_NODES;
}

// Each warp has one load in flight at a time.
constexpr int HOT_LINE = __LINE__ + 5;
KERNEL pointer_chase(const uint32_t *next, uint32_t *out, int steps) {
    uint32_t at = blockIdx.x * 40503U % CHASE_NODES;
#pragma unroll 16
    for (int step = 0; step < steps; step++)
        at = next[at];
    out[thread_index()] = at;
}

KERNEL strided_load(const float *in, float *out) {
    out[thread_index()] = in[thread_index() * STRIDE];
}

// The 32 lanes read 32 words of one bank.
KERNEL bank_conflict(uint32_t *out, int loads) {
    __shared__ uint32_t words[32 * 32];
    for (int i = threadIdx.x; i < 32 * 32; i += blockDim.x)
        words[i] = i;
    __syncthreads();
    const volatile uint32_t *column = words + threadIdx.x % 32 * 32;
    uint32_t sum = 0;
#pragma unroll 16
    for (int i = 0; i < loads; i++)
        sum += column[i % 16];
    out[thread_index()] = sum;
}

// The same code under several names, so that filters and reports can tell launches apart.
#define INCREMENT(name)                                                                            \
    KERNEL name(uint32_t *words) {                                                                 \
        words[thread_index()]++;                                                                   \
    }
INCREMENT(add)
INCREMENT(add_other)
INCREMENT(update)

__device__ uint32_t global_words[1024];

#define SPIN(name)                                                                                 \
    KERNEL name(uint64_t ns) {                                                                     \
        for (uint64_t start = device_ns(); device_ns() - start < ns;)                              \
            continue;                                                                              \
    }
SPIN(spin)
SPIN(spin_long)
SPIN(spin_short)
SPIN(ncclDevKernel_imitation)

// It gives up by itself in the end, so that no failure leaves the GPU occupied.
KERNEL wait_for_flag(volatile int *mine, const volatile int *awaited) {
    *mine = 1;
    __threadfence_system();
    for (uint64_t start = device_ns(); !*awaited && device_ns() - start < 15000000000ULL;)
        continue;
}
