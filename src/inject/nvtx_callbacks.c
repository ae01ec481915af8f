/* Follows ranges where CUPTI serves NVTX. Its handles are opaque, so each is traded for the one
 * that nvtx_calls.c would have given: the text itself. */
#include "inject/nvtx.h"

#include "base/names.h"
#include "base/text.h"

#include <cupti_nvtx_cbid.h>
#include <pthread.h>

#define NVTX_NO_IMPL
#include <generated_nvtx_meta.h>

#define ID(name) CUPTI_CBID_NVTX_nvtx##name

struct handle {
    uintptr_t is_domain, value;
};

static struct {
    pthread_mutex_t lock;
    struct kp_names handles;
    kp_strings texts; /* beside `handles` */
} known = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void remember(bool is_domain, const void *returned, const char *text) {
    if (!returned || !text)
        return;
    struct handle handle = {is_domain, *(const uintptr_t *)returned};
    pthread_mutex_lock(&known.lock);
    size_t index = kp_array_reserve(&known.texts, kp_names_count(&known.handles) + 1)
                       ? kp_names_add_bytes(&known.handles, &handle, sizeof(handle))
                       : KP_NONE;
    if (index != KP_NONE)
        known.texts.items[index] = kp_nvtx_keep(text);
    pthread_mutex_unlock(&known.lock);
}

static const char *recall(bool is_domain, const void *value) {
    struct handle handle = {is_domain, (uintptr_t)value};
    pthread_mutex_lock(&known.lock);
    size_t index = value ? kp_names_find_bytes(&known.handles, &handle, sizeof(handle)) : KP_NONE;
    const char *text = index == KP_NONE ? NULL : known.texts.items[index];
    pthread_mutex_unlock(&known.lock);
    return text ? text : "";
}

static const char *message_of(const nvtxEventAttributes_t *event, struct kp_buf *scratch) {
    if (event && event->messageType == NVTX_MESSAGE_TYPE_REGISTERED)
        return recall(false, event->message.registered);
    return kp_nvtx_message(event, scratch);
}

/* The name in a call that opens a range; NULL for any other call. */
static const char *read_opening(CUpti_CallbackId id, const void *params, const char **domain,
                                struct kp_buf *scratch) {
    switch (id) {
    case ID(RangePushA):
    case ID(RangeStartA):
        return kp_text_or(((const nvtxRangePushA_params *)params)->message, "");
    case ID(RangePushW):
    case ID(RangeStartW):
        return kp_nvtx_narrow(((const nvtxRangePushW_params *)params)->message, scratch);
    case ID(RangePushEx):
    case ID(RangeStartEx):
        return message_of(((const nvtxRangePushEx_params *)params)->eventAttrib, scratch);
    case ID(DomainRangePushEx):
    case ID(DomainRangeStartEx):
        *domain = recall(true, ((const nvtxDomainRangePushEx_params *)params)->domain);
        return message_of(((const nvtxDomainRangePushEx_params *)params)->core.eventAttrib,
                          scratch);
    default:
        return NULL;
    }
}

void kp_nvtx_follow(CUpti_CallbackId id, const CUpti_NvtxData *data) {
    const void *params = data->functionParams, *returned = data->functionReturnValue;
    if (id == ID(RangePop))
        kp_nvtx_pop("");
    if (!params)
        return;
    struct kp_buf scratch = {0};
    const char *domain = "", *name = read_opening(id, params, &domain, &scratch);
    bool is_push = (id >= ID(RangePushA) && id <= ID(RangePushEx)) || id == ID(DomainRangePushEx);
    if (name && is_push)
        kp_nvtx_push(domain, name);
    else if (name && returned)
        kp_nvtx_open(domain, name, returned);
    else if (id == ID(DomainRangePop))
        kp_nvtx_pop(recall(true, ((const nvtxDomainRangePop_params *)params)->domain));
    else if (id == ID(RangeEnd))
        kp_nvtx_close(((const nvtxRangeEnd_params *)params)->id);
    else if (id == ID(DomainRangeEnd))
        kp_nvtx_close(((const nvtxDomainRangeEnd_params *)params)->core.id);
    else if (id == ID(DomainCreateA))
        remember(true, returned, ((const nvtxDomainCreateA_params *)params)->name);
    else if (id == ID(DomainRegisterStringA))
        remember(false, returned, ((const nvtxDomainRegisterStringA_params *)params)->string);
    kp_buf_free(&scratch);
}
