/* The NVTX commands, through the real headers. */
#include "app/app.h"

#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtCuda.h>
#include <nvtx3/nvToolsExtCudaRt.h>

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum form { ASCII, WIDE, EX, IN_DOMAIN };

struct event {
    enum form form;
    const char *text;
    wchar_t wide[256];
    nvtxDomainHandle_t domain;
    nvtxEventAttributes_t attributes;
};

static nvtxDomainHandle_t find_domain(const char *name) {
    nvtxDomainHandle_t domain = app_find("domain", name);
    if (!domain) {
        domain = nvtxDomainCreateA(name);
        app_define("domain", name, domain);
    }
    return domain;
}

static void describe(const struct si_command *command, const char *text, struct event *event) {
    const char *via = si_option(command, "via", "");
    const char *domain = si_option(command, "domain", NULL);
    event->form = domain ? IN_DOMAIN : si_is(via, "wide") ? WIDE : *via ? EX : ASCII;
    event->text = text;
    event->domain = domain ? find_domain(domain) : NULL;
    event->attributes = (nvtxEventAttributes_t){.version = NVTX_VERSION,
                                                .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                                .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                                .message.ascii = text};
    if (si_is(via, "wide")) {
        size_t i = 0;
        for (; text[i] && i < SI_LEN(event->wide) - 1; i++)
            event->wide[i] = (unsigned char)text[i];
        event->wide[i] = 0;
        event->attributes.messageType = NVTX_MESSAGE_TYPE_UNICODE;
        event->attributes.message.unicode = event->wide;
    } else if (si_is(via, "registered")) {
        event->attributes.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
        event->attributes.message.registered = nvtxDomainRegisterStringA(event->domain, text);
    }
}

#define CALL(name, event)                                                                          \
    ((event).form == ASCII  ? nvtx##name##A((event).text)                                          \
     : (event).form == WIDE ? nvtx##name##W((event).wide)                                          \
     : (event).form == EX   ? nvtx##name##Ex(&(event).attributes)                                  \
                            : nvtxDomain##name##Ex((event).domain, &(event).attributes))

static void run_push(const struct si_command *command) {
    struct event event;
    describe(command, app_text(command, 1), &event);
    CALL(RangePush, event);
}

static void run_mark(const struct si_command *command) {
    struct event event;
    describe(command, app_text(command, 1), &event);
    CALL(Mark, event);
}

/* Threads may start ranges of one name at once; the name then means the last of them. */
static _Atomic nvtxRangeId_t *find_range(const char *name) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    _Atomic nvtxRangeId_t *id = app_find("range", name);
    if (!id) {
        id = si_alloc(sizeof(*id));
        app_define("range", name, (void *)id);
    }
    pthread_mutex_unlock(&lock);
    return id;
}

static void run_range_start(const struct si_command *command) {
    struct event event;
    describe(command, app_text(command, 1), &event);
    *find_range(event.text) = CALL(RangeStart, event);
}

static void run_range_end(const struct si_command *command) {
    const _Atomic nvtxRangeId_t *id = app_need("range", app_text(command, 1));
    const char *domain = si_option(command, "domain", NULL);
    if (domain)
        nvtxDomainRangeEnd(find_domain(domain), *id);
    else
        nvtxRangeEnd(*id);
}

static void run_pop(const struct si_command *command) {
    const char *domain = si_option(command, "domain", NULL);
    if (domain)
        nvtxDomainRangePop(find_domain(domain));
    else
        nvtxRangePop();
}

static void run_name_thread(const struct si_command *command) {
    nvtxNameOsThreadA((uint32_t)gettid(), app_text(command, 1));
}

static void run_name_stream(const struct si_command *command) {
    CUstream stream = app_need("stream", si_word(command, 1));
    struct event event;
    describe(command, app_text(command, 2), &event);
    if (event.form == WIDE)
        nvtxNameCuStreamW(stream, event.wide);
    else if (si_is(si_option(command, "via", ""), "runtime"))
        nvtxNameCudaStreamA(stream, event.text);
    else
        nvtxNameCuStreamA(stream, event.text);
}

const struct app_command app_nvtx_commands[] = {
    {"push", run_push, "domain via"},           {"pop", run_pop, "domain via"},
    {"mark", run_mark, "domain via"},           {"range-start", run_range_start, "domain via"},
    {"range-end", run_range_end, "domain via"}, {"name-thread", run_name_thread, ""},
    {"name-stream", run_name_stream, "via"},    {NULL, NULL, NULL},
};
