#include "cuda/device.h"

#include "base/array.h"
#include "cuda/refusal.h"

static CUptiResult explain(const struct kp_cupti *cupti, const char *call, CUptiResult result,
                           struct kp_error *err) {
    if (result != CUPTI_SUCCESS)
        kp_cupti_fail(cupti, call, result, err);
    return result;
}

CUptiResult kp_counters_initialize(const struct kp_cupti *cupti, struct kp_error *err) {
    if (kp_cupti_require_counters(cupti, err) != KP_OK)
        return CUPTI_ERROR_NOT_SUPPORTED;
    kp_cupti_load_companion(cupti, KP_NVPERF_TARGET);
    CUpti_Profiler_Initialize_Params params = {
        .structSize = KP_PARAMS_SIZE(CUpti_Profiler_Initialize_Params, pPriv)};
    CUptiResult result =
        explain(cupti, "cuptiProfilerInitialize", cupti->cuptiProfilerInitialize(&params), err);
    return result == CUPTI_ERROR_UNKNOWN ? CUPTI_ERROR_NOT_INITIALIZED : result;
}

/* Levels above "supported" are newer than our headers, and mean "with limits". */
static bool refuses(CUpti_Profiler_Support_Level level) {
    return level == CUPTI_PROFILER_CONFIGURATION_UNSUPPORTED ||
           level == CUPTI_PROFILER_CONFIGURATION_DISABLED;
}

static CUptiResult cause_of_refusal(const CUpti_Profiler_DeviceSupported_Params *answer) {
    if (answer->vGpu == CUPTI_PROFILER_CONFIGURATION_DISABLED)
        return CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES;
    if (refuses(answer->vGpu))
        return CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED;
    if (refuses(answer->sli))
        return CUPTI_ERROR_SLI_DEVICE_NOT_SUPPORTED;
    if (refuses(answer->confidentialCompute))
        return CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED;
    if (refuses(answer->cmp))
        return CUPTI_ERROR_CMP_DEVICE_NOT_SUPPORTED;
    return refuses(answer->wsl) ? CUPTI_ERROR_WSL_DEVICE_NOT_SUPPORTED : CUPTI_ERROR_NOT_SUPPORTED;
}

CUptiResult kp_counters_supported(const struct kp_cupti *cupti, CUdevice device,
                                  CUpti_Profiler_API api, struct kp_error *err) {
    CUpti_Profiler_DeviceSupported_Params params = {
        .structSize = KP_PARAMS_SIZE(CUpti_Profiler_DeviceSupported_Params, api),
        .cuDevice = device,
        .api = api};
    CUptiResult result = cupti->cuptiProfilerDeviceSupported(&params);
    if (result == CUPTI_ERROR_INVALID_PARAMETER) {
        kp_cupti_refuse(cupti, CUPTI_ERROR_MIG_DEVICE_NOT_SUPPORTED,
                        "cuptiProfilerDeviceSupported returned 1, as it does under MIG", err);
        return CUPTI_ERROR_MIG_DEVICE_NOT_SUPPORTED;
    }
    if (result != CUPTI_SUCCESS || params.isSupported >= CUPTI_PROFILER_CONFIGURATION_SUPPORTED)
        return explain(cupti, "cuptiProfilerDeviceSupported", result, err);
    if (refuses(params.architecture)) {
        kp_error_set(err, KP_ERR_CUDA,
                     "CUPTI %s does not support the architecture of GPU %d. Counters need Turing "
                     "or newer, and a GPU newer than CUPTI needs a newer one (--cupti PATH). "
                     "'kprof trace' needs no counters. (cuptiProfilerDeviceSupported refused it)",
                     kp_cupti_version_text(cupti->version).text, (int)device);
        return CUPTI_ERROR_NOT_SUPPORTED;
    }
    CUptiResult cause = cause_of_refusal(&params);
    kp_cupti_refuse(cupti, cause, "cuptiProfilerDeviceSupported refused the device", err);
    return cause;
}

CUptiResult kp_counters_chip_name(const struct kp_cupti *cupti, CUdevice device, const char **chip,
                                  struct kp_error *err) {
    CUpti_Device_GetChipName_Params params = {
        .structSize = KP_PARAMS_SIZE(CUpti_Device_GetChipName_Params, pChipName),
        .deviceIndex = (size_t)device};
    CUptiResult result = cupti->cuptiDeviceGetChipName(&params);
    if (result == CUPTI_SUCCESS && !params.pChipName)
        result = CUPTI_ERROR_INVALID_CHIP_NAME;
    *chip = params.pChipName;
    return explain(cupti, "cuptiDeviceGetChipName", result, err);
}

CUptiResult kp_counters_availability(const struct kp_cupti *cupti, CUcontext context,
                                     uint8_t **image, size_t *size, struct kp_error *err) {
    *image = NULL;
    *size = 0;
    CUpti_Profiler_GetCounterAvailability_Params params = {
        .structSize =
            KP_PARAMS_SIZE(CUpti_Profiler_GetCounterAvailability_Params, pCounterAvailabilityImage),
        .ctx = context};
    CUptiResult result = cupti->cuptiProfilerGetCounterAvailability(&params);
    if (result == CUPTI_SUCCESS) {
        params.pCounterAvailabilityImage = calloc(params.counterAvailabilityImageSize + 1, 1);
        if (!params.pCounterAvailabilityImage) {
            (void)kp_fail_nomem(err);
            return CUPTI_ERROR_OUT_OF_MEMORY;
        }
        result = cupti->cuptiProfilerGetCounterAvailability(&params);
    }
    if (result != CUPTI_SUCCESS) {
        free(params.pCounterAvailabilityImage);
        if (kp_cupti_missing(result) != KP_MISSING_DENIED)
            return CUPTI_SUCCESS;
        return explain(cupti, "cuptiProfilerGetCounterAvailability", result, err);
    }
    *image = params.pCounterAvailabilityImage;
    *size = params.counterAvailabilityImageSize;
    return CUPTI_SUCCESS;
}
