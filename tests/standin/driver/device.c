#include "driver/driver.h"

#include <stdio.h>

const struct si_device *si_device(CUdevice ordinal) {
    const struct si_scenario *scenario = si_scenario();
    return ordinal >= 0 && ordinal < scenario->device_count ? &scenario->devices[ordinal] : NULL;
}

static int attribute_value(const struct si_device *device, CUdevice_attribute attribute) {
    const struct si_chip *chip = &device->chip;
    int reserved = chip->major >= 8 ? 1024 : 0;
#define AT(name) [CU_DEVICE_ATTRIBUTE_##name]
    const int values[CU_DEVICE_ATTRIBUTE_MAX] = {
        AT(MAX_THREADS_PER_BLOCK) = 1024,
        AT(MAX_BLOCK_DIM_X) = 1024,
        AT(MAX_BLOCK_DIM_Y) = 1024,
        AT(MAX_BLOCK_DIM_Z) = 64,
        AT(MAX_GRID_DIM_X) = INT32_MAX,
        AT(MAX_GRID_DIM_Y) = 65535,
        AT(MAX_GRID_DIM_Z) = 65535,
        AT(MAX_SHARED_MEMORY_PER_BLOCK) = 48 * 1024,
        AT(TOTAL_CONSTANT_MEMORY) = 64 * 1024,
        AT(WARP_SIZE) = 32,
        AT(MAX_REGISTERS_PER_BLOCK) = 65536,
        AT(CLOCK_RATE) = chip->clock_khz,
        AT(MULTIPROCESSOR_COUNT) = chip->sms,
        AT(CAN_MAP_HOST_MEMORY) = 1,
        AT(CONCURRENT_KERNELS) = 1,
        AT(PCI_BUS_ID) = (int)device->uuid,
        AT(MEMORY_CLOCK_RATE) = chip->memory_clock_khz,
        AT(GLOBAL_MEMORY_BUS_WIDTH) = chip->bus_bits,
        AT(L2_CACHE_SIZE) = chip->l2_bytes,
        AT(MAX_THREADS_PER_MULTIPROCESSOR) = chip->threads_per_sm,
        AT(ASYNC_ENGINE_COUNT) = 2,
        AT(UNIFIED_ADDRESSING) = 1,
        AT(COMPUTE_CAPABILITY_MAJOR) = chip->major,
        AT(COMPUTE_CAPABILITY_MINOR) = chip->minor,
        AT(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) = chip->shared_per_sm,
        AT(MAX_REGISTERS_PER_MULTIPROCESSOR) = 65536,
        AT(MANAGED_MEMORY) = 1,
        AT(SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO) = chip->threads_per_sm == 2048 ? 2 : 64,
        AT(COOPERATIVE_LAUNCH) = 1,
        AT(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) = chip->shared_per_sm - reserved,
        AT(MAX_BLOCKS_PER_MULTIPROCESSOR) = chip->blocks_per_sm,
        AT(RESERVED_SHARED_MEMORY_PER_BLOCK) = reserved,
        AT(MEMORY_POOLS_SUPPORTED) = 1,
        AT(CLUSTER_LAUNCH) = chip->major >= 9,
    };
    return values[attribute];
}

static CUresult get_attribute(int *value, CUdevice_attribute attribute,
                              const struct si_device *device) {
    if (attribute < 1 || attribute >= CU_DEVICE_ATTRIBUTE_MAX)
        return CUDA_ERROR_INVALID_VALUE;
    *value = attribute_value(device, attribute);
    return CUDA_SUCCESS;
}

static CUresult get_uuid(CUuuid *uuid, const struct si_device *device) {
    memcpy(uuid->bytes, "stand-in GPU", 12);
    memcpy(uuid->bytes + 12, &device->uuid, 4);
    return CUDA_SUCCESS;
}

#define ON_DEVICE(ordinal, ...) (si_device(ordinal) ? (__VA_ARGS__) : CUDA_ERROR_INVALID_DEVICE)

SI_DRIVER(cuDeviceGetCount, INVALID, (int *count), (count),
          (*count = si_scenario()->device_count, CUDA_SUCCESS))
SI_DRIVER(cuDeviceGet, INVALID, (CUdevice * device, int ordinal), (device, ordinal),
          ON_DEVICE(ordinal, *device = ordinal, CUDA_SUCCESS))
SI_DRIVER(cuDeviceGetName, INVALID, (char *name, int len, CUdevice dev), (name, len, dev),
          ON_DEVICE(dev, snprintf(name, (size_t)len, "%s", si_device(dev)->name), CUDA_SUCCESS))
SI_DRIVER(cuDeviceGetPCIBusId, INVALID, (char *pciBusId, int len, CUdevice dev),
          (pciBusId, len, dev),
          ON_DEVICE(dev, snprintf(pciBusId, (size_t)len, "0000:%02X:00.0", si_device(dev)->uuid),
                    CUDA_SUCCESS))
SI_DRIVER(cuDeviceGetUuid_v2, INVALID, (CUuuid * uuid, CUdevice dev), (uuid, dev),
          ON_DEVICE(dev, get_uuid(uuid, si_device(dev))))
SI_DRIVER(cuDeviceTotalMem_v2, INVALID, (size_t * bytes, CUdevice dev), (bytes, dev),
          ON_DEVICE(dev, *bytes = si_device(dev)->memory, CUDA_SUCCESS))
SI_DRIVER(cuDeviceGetAttribute, INVALID, (int *pi, CUdevice_attribute attrib, CUdevice dev),
          (pi, attrib, dev), ON_DEVICE(dev, get_attribute(pi, attrib, si_device(dev))))
