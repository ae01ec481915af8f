#include "driver/driver.h"

static struct CUctx_st contexts[64];
static _Thread_local CUcontext pushed[16];
static _Thread_local size_t pushed_count;

bool si_context_alive(CUcontext context) {
    return SI_IN_POOL(contexts, context);
}

void si_contexts_visit(void (*visit)(CUcontext context)) {
    for (size_t i = 0; i < SI_LEN(contexts); i++)
        if (contexts[i].alive)
            visit(&contexts[i]);
}

CUresult si_context_check(CUcontext context) {
    if (!context || !si_check_alive(si_context_alive(context), "context"))
        return CUDA_ERROR_INVALID_CONTEXT;
    return context->sticky_error;
}

void si_resource_callback(CUpti_CallbackId id, CUcontext context, CUstream stream, void *details) {
    CUpti_ResourceData data = {context, {stream}, details};
    si_callback(CUPTI_CB_DOMAIN_RESOURCE, id, &data, sizeof(data));
}

static CUresult create(CUcontext *out, CUdevice device, bool primary, bool green) {
    static uint32_t last_uid;
    if (!si_device(device))
        return CUDA_ERROR_INVALID_DEVICE;
    CUcontext context = SI_TAKE(contexts);
    context->uid = ++last_uid;
    context->device = device;
    context->primary = primary;
    context->green = green;
    context->legacy = si_stream_create(context);
    context->per_thread = si_stream_create(context);
    *out = context;
    if (si.hooks)
        si.hooks->context_created(context);
    si_resource_callback(CUPTI_CBID_RESOURCE_CONTEXT_CREATED, context, NULL, NULL);
    return CUDA_SUCCESS;
}

static CUresult destroy(CUcontext context) {
    if (!si_check_alive(si_context_alive(context), "context"))
        return CUDA_ERROR_INVALID_CONTEXT;
    si_resource_callback(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, context, NULL, NULL);
    si_modules_destroy(context);
    if (si.hooks)
        si.hooks->context_destroyed(context);
    si_memory_destroy(context);
    si_streams_destroy(context);
    context->alive = false;
    if (si_thread.context == context)
        si_thread.context = NULL;
    return CUDA_SUCCESS;
}

static CUcontext find_primary(CUdevice device) {
    for (size_t i = 0; i < SI_LEN(contexts); i++)
        if (contexts[i].alive && contexts[i].primary && contexts[i].device == device)
            return &contexts[i];
    return NULL;
}

static CUresult retain_primary(CUcontext *out, CUdevice device) {
    *out = find_primary(device);
    if (!*out && create(out, device, true, false) != CUDA_SUCCESS)
        return CUDA_ERROR_INVALID_DEVICE;
    (*out)->retained++;
    return CUDA_SUCCESS;
}

static CUresult release_primary(CUdevice device, bool reset) {
    CUcontext context = find_primary(device);
    return context && (reset || --context->retained == 0) ? destroy(context) : CUDA_SUCCESS;
}

static CUresult set_current(CUcontext context) {
    if (context && !si_check_alive(si_context_alive(context), "context"))
        return CUDA_ERROR_INVALID_CONTEXT;
    si_thread.context = context;
    return CUDA_SUCCESS;
}

static CUresult create_current(CUcontext *out, CUdevice device) {
    CUresult result = create(out, device, false, false);
    return result == CUDA_SUCCESS ? set_current(*out) : result;
}

static CUresult push(CUcontext context) {
    if (pushed_count == SI_LEN(pushed))
        si_die("contexts are pushed and never popped");
    CUcontext before = si_thread.context;
    CUresult result = context ? set_current(context) : CUDA_ERROR_INVALID_VALUE;
    if (result == CUDA_SUCCESS)
        pushed[pushed_count++] = before;
    return result;
}

static CUresult pop(CUcontext *out) {
    if (!si_thread.context)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (out)
        *out = si_thread.context;
    si_thread.context = pushed_count ? pushed[--pushed_count] : NULL;
    return CUDA_SUCCESS;
}

static CUcontext or_current(CUcontext context) {
    return context ? context : si_thread.context;
}

#define IN_CONTEXT(context, ...)                                                                   \
    (si_context_check(context) == CUDA_ERROR_INVALID_CONTEXT ? CUDA_ERROR_INVALID_CONTEXT          \
                                                             : (__VA_ARGS__, CUDA_SUCCESS))

SI_DRIVER(cuCtxCreate_v4, INVALID,
          (CUcontext * pctx, CUctxCreateParams *ctxCreateParams, unsigned flags, CUdevice dev),
          (pctx, ctxCreateParams, flags, dev), create_current(pctx, dev))
SI_DRIVER(cuCtxDestroy_v2, INVALID, (CUcontext ctx), (ctx), destroy(ctx))
SI_DRIVER(cuDevicePrimaryCtxRetain, INVALID, (CUcontext * pctx, CUdevice dev), (pctx, dev),
          retain_primary(pctx, dev))
SI_DRIVER(cuDevicePrimaryCtxRelease_v2, INVALID, (CUdevice dev), (dev), release_primary(dev, false))
SI_DRIVER(cuDevicePrimaryCtxReset_v2, cudaDeviceReset_v3020, (CUdevice dev), (dev),
          release_primary(dev, true))
SI_DRIVER(cuGreenCtxCreate, INVALID,
          (CUgreenCtx * phCtx, CUdevResourceDesc desc, CUdevice dev, unsigned flags),
          (phCtx, desc, dev, flags), create((CUcontext *)phCtx, dev, false, true))
SI_DRIVER(cuCtxFromGreenCtx, INVALID, (CUcontext * pContext, CUgreenCtx hCtx), (pContext, hCtx),
          (*pContext = (CUcontext)hCtx, CUDA_SUCCESS))
SI_DRIVER(cuCtxSetCurrent, INVALID, (CUcontext ctx), (ctx), set_current(ctx))
SI_DRIVER(cuCtxGetCurrent, INVALID, (CUcontext * pctx), (pctx),
          (*pctx = si_thread.context, CUDA_SUCCESS))
SI_DRIVER(cuCtxPushCurrent_v2, INVALID, (CUcontext ctx), (ctx), push(ctx))
SI_DRIVER(cuCtxPopCurrent_v2, INVALID, (CUcontext * pctx), (pctx), pop(pctx))
SI_DRIVER(cuCtxGetDevice, INVALID, (CUdevice * device), (device),
          IN_CONTEXT(si_thread.context, *device = si_thread.context->device))
SI_DRIVER(cuCtxGetDevice_v2, INVALID, (CUdevice * device, CUcontext ctx), (device, ctx),
          IN_CONTEXT(or_current(ctx), *device = or_current(ctx)->device))
SI_DRIVER(cuCtxGetId, INVALID, (CUcontext ctx, unsigned long long *ctxId), (ctx, ctxId),
          IN_CONTEXT(or_current(ctx), *ctxId = or_current(ctx)->uid))
SI_DRIVER(cuCtxGetCacheConfig, INVALID, (CUfunc_cache * pconfig), (pconfig),
          IN_CONTEXT(si_thread.context, *pconfig = CU_FUNC_CACHE_PREFER_NONE))
SI_DRIVER(cuCtxGetLimit, INVALID, (size_t * pvalue, CUlimit limit), (pvalue, limit),
          IN_CONTEXT(si_thread.context, *pvalue = 1024))
SI_DRIVER_VOID(cuCtxSynchronize, cudaDeviceSynchronize_v3020,
               si_context_synchronise(si_thread.context))
SI_DRIVER(cuCtxSynchronize_v2, cudaDeviceSynchronize_v3020, (CUcontext ctx), (ctx),
          si_context_synchronise(or_current(ctx)))
