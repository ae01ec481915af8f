/* Activity records. They are built in the layouts of 13.0, and cut or padded to the version played.
 * NVTX markers are in nvtx.c. */
#include "cupti/cupti.h"

#include <cupti_driver_cbid.h>
#include <cupti_runtime_cbid.h>
#include <unistd.h>

size_t si_record_size(CUpti_ActivityKind kind) {
    enum si_version version = si_scenario()->version;
    size_t appended = version == SI_FUTURE ? 24 : 0;
    switch (kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return appended + (version < SI_13_0 ? 208 : version == SI_13_0 ? 216 : 224);
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        return appended + (version < SI_12_8 ? offsetof(CUpti_ActivityMemcpy6, copyCount)
                                             : sizeof(CUpti_ActivityMemcpy6));
    case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION:
        return appended + (version < SI_12_8
                               ? offsetof(CUpti_ActivitySynchronization2, cudaEventSyncId)
                               : sizeof(CUpti_ActivitySynchronization2));
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        return appended + sizeof(CUpti_ActivityMemcpyPtoP4);
    case CUPTI_ACTIVITY_KIND_MEMSET:
        return appended + sizeof(CUpti_ActivityMemset4);
    case CUPTI_ACTIVITY_KIND_MARKER:
        return appended + sizeof(CUpti_ActivityMarker2);
    case CUPTI_ACTIVITY_KIND_NAME:
        return appended + sizeof(CUpti_ActivityName);
    case CUPTI_ACTIVITY_KIND_DEVICE:
        return appended + sizeof(CUpti_ActivityDevice5);
    case CUPTI_ACTIVITY_KIND_CONTEXT:
        return appended + sizeof(CUpti_ActivityContext3);
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
        return appended + sizeof(CUpti_ActivityOverhead3);
    default:
        return appended + sizeof(CUpti_ActivityAPI);
    }
}

void si_record_devices(void) {
    static bool recorded;
    if (recorded || !si_activity_enabled(CUPTI_ACTIVITY_KIND_DEVICE))
        return;
    recorded = true;
    for (int i = 0; i < si_scenario()->device_count; i++) {
        const struct si_device *device = &si_scenario()->devices[i];
        const struct si_chip *chip = &device->chip;
        CUpti_ActivityDevice5 record = {
            .kind = CUPTI_ACTIVITY_KIND_DEVICE,
            .flags = CUPTI_ACTIVITY_FLAG_DEVICE_CONCURRENT_KERNELS,
            .globalMemoryBandwidth = (uint64_t)chip->memory_clock_khz * chip->bus_bits / 4,
            .globalMemorySize = device->memory,
            .l2CacheSize = (uint32_t)chip->l2_bytes,
            .numThreadsPerWarp = 32,
            .coreClockRate = (uint32_t)chip->clock_khz,
            .numMemcpyEngines = 2,
            .numMultiprocessors = (uint32_t)chip->sms,
            .maxWarpsPerMultiprocessor = (uint32_t)chip->threads_per_sm / 32,
            .maxBlocksPerMultiprocessor = (uint32_t)chip->blocks_per_sm,
            .computeCapabilityMajor = (uint32_t)chip->major,
            .computeCapabilityMinor = (uint32_t)chip->minor,
            .id = (uint32_t)i,
            .name = si_activity_text(device->name),
            .isCudaVisible = 1,
        };
        memcpy(record.uuid.bytes, "stand-in GPU", 12);
        memcpy(record.uuid.bytes + 12, &device->uuid, 4);
        si_activity_add(&record, sizeof(record), 0);
    }
}

void si_record_context(CUcontext context) {
    uint64_t start = si_now();
    si_record_devices();
    CUpti_ActivityContext3 record = {
        .kind = CUPTI_ACTIVITY_KIND_CONTEXT,
        .contextId = context->uid,
        .deviceId = (uint32_t)context->device,
        .computeApiKind = CUPTI_ACTIVITY_COMPUTE_API_CUDA,
        .nullStreamId = (uint16_t)context->legacy->id,
        .isGreenContext = context->green,
    };
    if (si_activity_enabled(record.kind))
        si_activity_add(&record, sizeof(record), 0);
    si_record_overhead(CUPTI_ACTIVITY_OVERHEAD_CUPTI_RESOURCE, start);
}

void si_record_overhead(CUpti_ActivityOverheadKind kind, uint64_t start) {
    CUpti_ActivityOverhead3 record = {
        .kind = CUPTI_ACTIVITY_KIND_OVERHEAD,
        .overheadKind = kind,
        .objectKind = CUPTI_ACTIVITY_OBJECT_THREAD,
        .objectId.pt = {(uint32_t)getpid(), si_activity_thread_id()},
        .start = si_activity_time(start),
        .end = si_activity_time(si_now()),
    };
    if (si_activity_enabled(record.kind))
        si_activity_add(&record, sizeof(record), 0);
}

#define PLACE(work)                                                                                \
    .start = si_activity_time((work)->start), .end = si_activity_time((work)->end),                \
    .deviceId = (uint32_t)(work)->stream->context->device,                                         \
    .contextId = (work)->stream->context->uid, .streamId = (work)->stream->id,                     \
    .correlationId = (work)->correlation, .graphId = (work)->graph_id,                             \
    .graphNodeId = (work)->graph_node_id

static void record_kernel(const struct si_work *work) {
    static int64_t last_grid_id;
    if (!si_activity_enabled(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) ||
        (si_collector() == SI_RANGES && si_switch("no-activity-with-profiler")) ||
        (si_thread.call->enabled_records && si_switch("activity-from-next-call")))
        return;
    const char *symbol = work->function->symbol;
    const struct si_kernel *kernel = &work->function->kernel;
    CUpti_ActivityKernel10 record = {
        .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
        PLACE(work),
        .registersPerThread = (uint16_t)kernel->registers,
        .gridX = (int32_t)work->grid[0],
        .gridY = (int32_t)work->grid[1],
        .gridZ = (int32_t)work->grid[2],
        .blockX = (int32_t)work->block[0],
        .blockY = (int32_t)work->block[1],
        .blockZ = (int32_t)work->block[2],
        .clusterX = work->cluster[0],
        .clusterY = work->cluster[1],
        .clusterZ = work->cluster[2],
        .staticSharedMemory = kernel->static_shared,
        .dynamicSharedMemory = (int32_t)work->dynamic_shared,
        .localMemoryPerThread = (uint32_t)kernel->local,
        .gridId = ++last_grid_id,
        .name = symbol,
        .launchType = work->cooperative ? CUPTI_ACTIVITY_LAUNCH_TYPE_COOPERATIVE_SINGLE_DEVICE
                                        : CUPTI_ACTIVITY_LAUNCH_TYPE_REGULAR,
    };
    uint64_t dropped = 1;
    if (si_fault("dropped-records", symbol, &dropped)) {
        si_activity_drop(dropped);
        return;
    }
    if (si_fault("zero-time", symbol, NULL))
        record.start = record.end = 0;
    si_activity_add(&record, sizeof(record), work->end);
    if (si_fault("unknown-record", symbol, NULL))
        si_activity_add(&(CUpti_ActivityKind){(CUpti_ActivityKind)SI_UNKNOWN_KIND},
                        sizeof(CUpti_ActivityKind), 0);
    if (si_fault("incomplete-record", symbol, NULL))
        si_activity_tear();
}

static void record_peer_copy(const struct si_work *work) {
    CUpti_ActivityMemcpyPtoP4 record = {
        .kind = CUPTI_ACTIVITY_KIND_MEMCPY2,
        PLACE(work),
        .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP,
        .srcKind = (uint8_t)work->from_kind,
        .dstKind = (uint8_t)work->to_kind,
        .flags = work->asynchronous ? CUPTI_ACTIVITY_FLAG_MEMCPY_ASYNC : 0,
        .bytes = work->bytes,
        .srcDeviceId = (uint32_t)work->from_context->device,
        .srcContextId = work->from_context->uid,
        .dstDeviceId = (uint32_t)work->to_context->device,
        .dstContextId = work->to_context->uid,
    };
    if (si_activity_enabled(record.kind))
        si_activity_add(&record, sizeof(record), work->end);
}

static void record_copy(const struct si_work *work) {
    static const uint8_t directions[2][2] = {
        {CUPTI_ACTIVITY_MEMCPY_KIND_HTOH, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD},
        {CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, CUPTI_ACTIVITY_MEMCPY_KIND_DTOD},
    };
    CUpti_ActivityMemcpy6 record = {
        .kind = CUPTI_ACTIVITY_KIND_MEMCPY,
        PLACE(work),
        .copyKind = directions[work->from_context != NULL][work->to_context != NULL],
        .srcKind = (uint8_t)work->from_kind,
        .dstKind = (uint8_t)work->to_kind,
        .flags = work->asynchronous ? CUPTI_ACTIVITY_FLAG_MEMCPY_ASYNC : 0,
        .bytes = work->bytes,
        .runtimeCorrelationId = si_thread.call->as_runtime ? work->correlation : 0,
        .copyCount = 1,
    };
    if (si_activity_enabled(record.kind))
        si_activity_add(&record, sizeof(record), work->end);
}

static void record_memset(const struct si_work *work) {
    CUpti_ActivityMemset4 record = {
        .kind = CUPTI_ACTIVITY_KIND_MEMSET,
        PLACE(work),
        .value = work->value,
        .bytes = work->bytes,
        .flags = work->asynchronous ? CUPTI_ACTIVITY_FLAG_MEMSET_ASYNC : 0,
        .memoryKind = (uint16_t)work->to_kind,
    };
    if (si_activity_enabled(record.kind))
        si_activity_add(&record, sizeof(record), work->end);
}

void si_record_work(const struct si_work *work) {
    if (work->kind == SI_WORK_KERNEL)
        record_kernel(work);
    else if (work->kind == SI_WORK_MEMSET)
        record_memset(work);
    else if (work->from_context && work->to_context &&
             work->from_context->device != work->to_context->device)
        record_peer_copy(work);
    else
        record_copy(work);
}

static void record_call(const struct si_call *call, CUpti_ActivityKind kind, CUpti_CallbackId id) {
    if (!(id ? si_activity_api_enabled(kind, id) : si_activity_enabled(kind)))
        return;
    static pid_t process;
    process = process ? process : getpid();
    CUpti_ActivityAPI record = {
        .kind = kind,
        .cbid = id,
        .start = si_activity_time(call->start),
        .end = si_activity_time(si_now()),
        .processId = (uint32_t)process,
        .threadId = si_activity_thread_id(),
        .correlationId = call->correlation,
        .returnValue = (uint32_t)call->result,
    };
    si_activity_add(&record, sizeof(record), 0);
}

/* What CUDA 13 compiles <<<>>> to. */
static void record_compiled_launch(const struct si_call *call) {
    struct si_call helper = {.start = call->start};
    record_call(&helper, CUPTI_ACTIVITY_KIND_RUNTIME,
                CUPTI_RUNTIME_TRACE_CBID___cudaPushCallConfiguration_v13000);
    record_call(&helper, CUPTI_ACTIVITY_KIND_RUNTIME,
                CUPTI_RUNTIME_TRACE_CBID___cudaPopCallConfiguration_v13000);
    record_call(&helper, CUPTI_ACTIVITY_KIND_DRIVER, CUPTI_DRIVER_TRACE_CBID_cuKernelGetName);
    record_call(call, CUPTI_ACTIVITY_KIND_RUNTIME,
                CUPTI_RUNTIME_TRACE_CBID___cudaLaunchKernel_v13000);
}

static bool omits_unfinished_queries;

SI_CUPTI(cuptiActivityEnableAllSyncRecords, (uint8_t enable),
         (omits_unfinished_queries = !enable, CUPTI_SUCCESS))

static void record_query(const struct si_call *call) {
    CUstream stream = si_stream_find(si_thread.context, *(const CUstream *)call->params);
    bool is_unfinished = call->result == CUDA_ERROR_NOT_READY;
    bool is_omitted = omits_unfinished_queries || si_scenario()->version < SI_13_0;
    if (stream && !(is_unfinished && is_omitted))
        si_record_synchronisation(CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE,
                                  stream->context, stream);
}

void si_record_api(const struct si_call *call) {
    if (call->function && si_switch("internal-launch")) {
        record_call(call, CUPTI_ACTIVITY_KIND_INTERNAL_LAUNCH_API, 0);
        return;
    }
    if (call->site->id == CUPTI_DRIVER_TRACE_CBID_cuStreamQuery)
        record_query(call);
    if (!call->as_runtime || si_switch("nested-driver-records"))
        record_call(call, CUPTI_ACTIVITY_KIND_DRIVER, call->site->id);
    if (!call->as_runtime)
        return;
    if (call->site->runtime_id == CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000 &&
        si_scenario()->version >= SI_13_0)
        record_compiled_launch(call);
    else
        record_call(call, CUPTI_ACTIVITY_KIND_RUNTIME, call->site->runtime_id);
}

void si_record_synchronisation(CUpti_ActivitySynchronizationType type, CUcontext context,
                               CUstream stream) {
    bool of_event = type == CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE;
    bool has_event = of_event || type == CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT;
    CUpti_ActivitySynchronization2 record = {
        .kind = CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
        .type = type,
        .start = si_activity_time(si_thread.call->start),
        .end = si_activity_time(si_now()),
        .correlationId = si_thread.call->correlation,
        .contextId = context->uid,
        .streamId = stream && !of_event ? stream->id : CUPTI_SYNCHRONIZATION_INVALID_VALUE,
        .cudaEventId = has_event ? 1 : CUPTI_SYNCHRONIZATION_INVALID_VALUE,
    };
    if (si_activity_enabled(record.kind))
        si_activity_add(&record, sizeof(record), 0);
}
