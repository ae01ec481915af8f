/* The NVTX side of CUPTI: callbacks in the NVTX domain, and MARKER and NAME records. */
#include "cupti/cupti.h"

#define NVTX_NO_IMPL
#include <cupti_nvtx_cbid.h>
#include <generated_nvtx_meta.h>

#include <unistd.h>

enum { MAX_PUSHED = 256 };

/* A domain or a registered string. The handle is opaque: it does not point at the text. */
struct handle {
    struct handle *next;
    char *text;
};

static struct handle *handles;
static uint32_t last_id;
static _Thread_local struct {
    const void *domain;
    uint32_t id;
} pushed[MAX_PUSHED];
static _Thread_local int pushed_count;

static const char *text_of(const void *handle) {
    return handle ? ((const struct handle *)handle)->text : NULL;
}

static void *make_handle(const char *text) {
    struct handle *handle = si_alloc(sizeof(*handle));
    *handle = (struct handle){handles, si_copy(text)};
    return handles = handle;
}

static const char *narrow(const wchar_t *wide) {
    static _Thread_local char text[1024];
    size_t i = 0;
    for (; wide[i] && i < sizeof(text) - 1; i++)
        text[i] = (char)(wide[i] < 128 ? wide[i] : '?');
    text[i] = '\0';
    return text;
}

static const char *message(const nvtxEventAttributes_t *event) {
    switch (event->messageType) {
    case NVTX_MESSAGE_TYPE_ASCII:
        return event->message.ascii;
    case NVTX_MESSAGE_TYPE_UNICODE:
        return narrow(event->message.unicode);
    case NVTX_MESSAGE_TYPE_REGISTERED:
        return text_of(event->message.registered);
    default:
        return NULL;
    }
}

static uint32_t add_marker(CUpti_ActivityFlag flags, uint32_t id, const void *domain,
                           const char *name) {
    if (!si_activity_enabled(CUPTI_ACTIVITY_KIND_MARKER) || si.forked)
        return id;
    CUpti_ActivityMarker2 record = {
        .kind = CUPTI_ACTIVITY_KIND_MARKER,
        .flags = flags,
        .timestamp = si_activity_time(si_now()),
        .id = id,
        .objectKind = CUPTI_ACTIVITY_OBJECT_THREAD,
        .objectId.pt = {(uint32_t)getpid(), si_activity_thread_id()},
        .name = si_activity_text(name),
        .domain = si_activity_text(text_of(domain)),
    };
    si_activity_add(&record, sizeof(record), 0);
    return id;
}

static int mark(const void *domain, const char *name) {
    return (int)add_marker(CUPTI_ACTIVITY_FLAG_MARKER_INSTANTANEOUS, ++last_id, domain, name);
}

static uint32_t start(const void *domain, const char *name) {
    return add_marker(CUPTI_ACTIVITY_FLAG_MARKER_START, ++last_id, domain, name);
}

static int end(const void *domain, nvtxRangeId_t id) {
    return (int)add_marker(CUPTI_ACTIVITY_FLAG_MARKER_END, (uint32_t)id, domain, NULL);
}

static int depth(const void *domain) {
    int count = 0;
    for (int i = 0; i < pushed_count; i++)
        count += pushed[i].domain == domain;
    return count;
}

static int push(const void *domain, const char *name) {
    if (pushed_count == MAX_PUSHED)
        si_die("more than %d NVTX ranges are pushed", MAX_PUSHED);
    pushed[pushed_count].domain = domain;
    pushed[pushed_count++].id = start(domain, name);
    return depth(domain) - 1;
}

static int pop(const void *domain) {
    for (int i = pushed_count - 1; i >= 0; i--) {
        if (pushed[i].domain != domain)
            continue;
        end(domain, pushed[i].id);
        memmove(&pushed[i], &pushed[i + 1], (size_t)(--pushed_count - i) * sizeof(pushed[0]));
        return depth(domain);
    }
    return -1;
}

static int name_thread(uint32_t thread, const char *name) {
    if (!si_activity_enabled(CUPTI_ACTIVITY_KIND_NAME) || si.forked)
        return 0;
    CUpti_ActivityName record = {
        .kind = CUPTI_ACTIVITY_KIND_NAME,
        .objectKind = CUPTI_ACTIVITY_OBJECT_THREAD,
        .objectId.pt = {(uint32_t)getpid(), thread},
        .name = si_activity_text(name),
    };
    si_activity_add(&record, sizeof(record), 0);
    return 0;
}

static void raise_callback(CUpti_CallbackId id, const char *name, const void *params, size_t size,
                           const void *result) {
    if (!si_callback_enabled(CUPTI_CB_DOMAIN_NVTX, id))
        return;
    void *copy = si_duplicate(params, size);
    CUpti_NvtxData data = {name, copy, result};
    si_callback(CUPTI_CB_DOMAIN_NVTX, id, &data, sizeof(data));
    free(copy);
}

/* Defines on_NAME. A function that returns nothing to NVTX gives the callback no result. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types, names and parameter lists
#define HANDLER_BODY(type, name, body, reported, ...)                                              \
    nvtx##name##_params params = {__VA_ARGS__};                                                    \
    si_lock();                                                                                     \
    type result = (body);                                                                          \
    raise_callback(CUPTI_CBID_NVTX_nvtx##name, "nvtx" #name, &params, sizeof(params),              \
                   (reported) ? (const void *)&result : NULL);                                     \
    si_unlock()
#define HANDLER(type, name, parameters, body, ...)                                                 \
    static type on_##name parameters {                                                             \
        HANDLER_BODY(type, name, body, true, __VA_ARGS__);                                         \
        return result;                                                                             \
    }
#define VOID_HANDLER(name, parameters, body, ...)                                                  \
    static void on_##name parameters {                                                             \
        HANDLER_BODY(int, name, body, false, __VA_ARGS__);                                         \
    }
// NOLINTEND(bugprone-macro-parentheses)

typedef const nvtxEventAttributes_t *event_t;

VOID_HANDLER(MarkA, (const char *text), mark(NULL, text), text)
VOID_HANDLER(MarkW, (const wchar_t *text), mark(NULL, narrow(text)), text)
VOID_HANDLER(MarkEx, (event_t event), mark(NULL, message(event)), event)
HANDLER(nvtxRangeId_t, RangeStartA, (const char *text), start(NULL, text), text)
HANDLER(nvtxRangeId_t, RangeStartW, (const wchar_t *text), start(NULL, narrow(text)), text)
HANDLER(nvtxRangeId_t, RangeStartEx, (event_t event), start(NULL, message(event)), event)
VOID_HANDLER(RangeEnd, (nvtxRangeId_t id), end(NULL, id), id)
HANDLER(int, RangePushA, (const char *text), push(NULL, text), text)
HANDLER(int, RangePushW, (const wchar_t *text), push(NULL, narrow(text)), text)
HANDLER(int, RangePushEx, (event_t event), push(NULL, message(event)), event)
HANDLER(int, RangePop, (void), pop(NULL), NULL)
VOID_HANDLER(NameOsThreadA, (uint32_t thread, const char *text), name_thread(thread, text), thread,
             text)
HANDLER(nvtxDomainHandle_t, DomainCreateA, (const char *text), make_handle(text), text)
HANDLER(nvtxStringHandle_t, DomainRegisterStringA, (nvtxDomainHandle_t domain, const char *text),
        make_handle(text), domain, text)
VOID_HANDLER(DomainMarkEx, (nvtxDomainHandle_t domain, event_t event), mark(domain, message(event)),
             domain, {event})
HANDLER(nvtxRangeId_t, DomainRangeStartEx, (nvtxDomainHandle_t domain, event_t event),
        start(domain, message(event)), domain, {event})
VOID_HANDLER(DomainRangeEnd, (nvtxDomainHandle_t domain, nvtxRangeId_t id), end(domain, id), domain,
             {id})
HANDLER(int, DomainRangePushEx, (nvtxDomainHandle_t domain, event_t event),
        push(domain, message(event)), domain, {event})
HANDLER(int, DomainRangePop, (nvtxDomainHandle_t domain), pop(domain), domain)

SI_EXPORT(int, InitializeInjectionNvtx2, (NvtxGetExportTableFunc_t get_table)) {
#define ENTRY(module, name)                                                                        \
    { NVTX_CB_MODULE_##module, NVTX_CBID_##module##_##name, (NvtxFunctionPointer)on_##name }
    static const struct {
        NvtxCallbackModule module;
        unsigned id;
        NvtxFunctionPointer handler;
    } entries[] = {
        ENTRY(CORE, MarkA),           ENTRY(CORE, MarkW),
        ENTRY(CORE, MarkEx),          ENTRY(CORE, RangeStartA),
        ENTRY(CORE, RangeStartW),     ENTRY(CORE, RangeStartEx),
        ENTRY(CORE, RangeEnd),        ENTRY(CORE, RangePushA),
        ENTRY(CORE, RangePushW),      ENTRY(CORE, RangePushEx),
        ENTRY(CORE, RangePop),        ENTRY(CORE, NameOsThreadA),
        ENTRY(CORE2, DomainCreateA),  ENTRY(CORE2, DomainRegisterStringA),
        ENTRY(CORE2, DomainMarkEx),   ENTRY(CORE2, DomainRangeStartEx),
        ENTRY(CORE2, DomainRangeEnd), ENTRY(CORE2, DomainRangePushEx),
        ENTRY(CORE2, DomainRangePop),
    };
    si_log("InitializeInjectionNvtx2", "%s", "");
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    for (size_t i = 0; i < SI_LEN(entries); i++) {
        NvtxFunctionTable table;
        unsigned size;
        if (!callbacks->GetModuleFunctionTable(entries[i].module, &table, &size))
            return 0;
        *table[entries[i].id] = entries[i].handler;
    }
    return 1;
}
