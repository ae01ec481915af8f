// What the workloads share. Any failed call ends the program with status 3.

#include <cuda.h>
#include <cuda_runtime.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int BLOCK = 256;
constexpr size_t MIB = 1 << 20;

static void check_status(int status, const char *call) {
    if (status == 0)
        return;
    fprintf(stderr, "workloads: %s failed with %d\n", call, status);
    exit(3);
}
#define CHECK(call) check_status(int(call), #call)

static void finish() {
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
}

static void fact(const char *name, uint64_t value) {
    printf("%s=%llu\n", name, (unsigned long long)value);
}

static int attribute(cudaDeviceAttr which) {
    int device, value;
    CHECK(cudaGetDevice(&device));
    CHECK(cudaDeviceGetAttribute(&value, which, device));
    return value;
}

static size_t free_bytes() {
    size_t available, total;
    CHECK(cudaMemGetInfo(&available, &total));
    return available;
}

// The program does not link with the driver, so that it starts, and says so, without one.
static void *driver_entry(const char *name, unsigned long long flags = cudaEnableLegacyStream) {
    void *entry = nullptr;
    CHECK(cudaGetDriverEntryPointByVersion(name, &entry, 13000, flags, nullptr));
    check_status(entry == nullptr, name);
    return entry;
}
#define DRIVER(name) (reinterpret_cast<decltype(&name)>(driver_entry(#name)))

// Zeroed device memory.
template <typename T> struct Buffer {
    T *data = nullptr;
    explicit Buffer(size_t count) {
        CHECK(cudaMalloc(&data, count * sizeof(T)));
        CHECK(cudaMemset(data, 0, count * sizeof(T)));
        finish();
    }
    Buffer(const Buffer &) = delete;
    ~Buffer() {
        cudaFree(data);
    }
};

static std::vector<uint32_t> read_words(const void *words, size_t count) {
    finish();
    std::vector<uint32_t> host(count);
    CHECK(cudaMemcpy(host.data(), words, count * sizeof(uint32_t), cudaMemcpyDefault));
    return host;
}

// Prints the first word, and whether any other differs from it.
static void show(const char *name, const void *words, size_t count) {
    std::vector<uint32_t> host = read_words(words, count);
    bool mixed = false;
    for (uint32_t word : host)
        mixed |= word != host[0];
    printf("%s=%u%s\n", name, host[0], mixed ? " mixed" : "");
}

static void checksum(const char *name, const void *words, size_t count) {
    uint64_t sum = 0;
    for (uint32_t word : read_words(words, count))
        sum = sum * 31 + word;
    fact(name, sum);
}

static uint64_t host_ns() {
    auto now = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration_cast<std::chrono::nanoseconds>(now).count();
}
