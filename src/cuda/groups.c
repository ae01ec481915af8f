#include "cuda/groups.h"

#include "base/names.h"
#include "cuda/expand.h"

#include <string.h>

enum {
    FIRST_RUN_WANTS = 24, /* each is tried while the program waits */
    /* Every trial builds a configuration. Once so many counters of one hardware unit have not
     * fitted into a group, that unit is taken to be full. */
    MISSES_PER_UNIT = 6,
    MAX_UNITS = 64,
};

bool kp_groups_first_wants(const struct kp_wants *wants, struct kp_arena *arena,
                           struct kp_wants *out) {
    struct kp_want *items = kp_arena_alloc(arena, FIRST_RUN_WANTS, sizeof(*items));
    *out = (struct kp_wants){.items = items, .pass_budget = 1};
    for (size_t i = 0; items && i < wants->count && out->count < FIRST_RUN_WANTS; i++) {
        struct kp_want want = wants->items[i];
        if (!kp_wants_need_counters(&(struct kp_wants){.items = &want, .count = 1}))
            continue;
        want.optional = true;
        want.typed = false;
        items[out->count++] = want;
    }
    return items != NULL;
}

struct splitter {
    struct kp_chip *chip;
    struct kp_groups *out;
    struct kp_names seen; /* collected already, or waiting */
    kp_strings waiting;
};

static enum kp_status try_adding(const struct splitter *splitter, struct kp_passes *group,
                                 const char *name, bool *fits, struct kp_error *err) {
    unsigned needed = 0;
    enum kp_status status =
        kp_passes_extend(group, splitter->chip, &(kp_strings){&name, 1, 1}, 1, &needed, err);
    *fits = needed == 1;
    return status;
}

static enum kp_status queue(struct splitter *splitter, const char *name, struct kp_error *err) {
    if (kp_names_find(&splitter->seen, name) != KP_NONE)
        return KP_OK;
    if (kp_names_add(&splitter->seen, name) == KP_NONE)
        return kp_fail_nomem(err);
    struct kp_passes alone = {0};
    bool fits;
    enum kp_status status = try_adding(splitter, &alone, name, &fits, err);
    kp_passes_free(&alone);
    kp_strings *list = fits ? &splitter->waiting : &splitter->out->unserved;
    KP_TRY(status);
    return kp_array_push(list, name) ? KP_OK : kp_fail_nomem(err);
}

static enum kp_status queue_or_parts(struct splitter *splitter, const char *name,
                                     struct kp_error *err) {
    if (kp_names_find(&splitter->seen, name) != KP_NONE)
        return KP_OK;
    if (!kp_array_push(&splitter->out->maxima, (struct kp_maximum){.name = name}))
        return kp_fail_nomem(err);
    kp_strings *parts = &splitter->out->maxima.items[splitter->out->maxima.count - 1].parts;
    KP_TRY(kp_chip_breakdown(splitter->chip, name, parts, err));
    if (parts->count == 0) {
        splitter->out->maxima.count--;
        return queue(splitter, name, err);
    }
    for (size_t i = 0; i < parts->count; i++)
        KP_TRY(queue(splitter, parts->items[i], err));
    return KP_OK;
}

/* Kernel replay leaves device-level metrics out; here they can have runs of their own. */
static enum kp_status queue_device_level(struct splitter *splitter, struct kp_error *err) {
    struct kp_passes *whole = &splitter->out->whole;
    kp_strings names = {0};
    enum kp_status status = KP_OK;
    size_t kept = 0;
    for (size_t i = 0; status == KP_OK && i < whole->absent.count; i++) {
        struct kp_absent absent = whole->absent.items[i];
        if (absent.reason == KP_MISSING_DEVICE_LEVEL)
            status = kp_metric_expand(splitter->chip, absent.name, &whole->arena, &names, err);
        else
            whole->absent.items[kept++] = absent;
    }
    whole->absent.count = kept;
    for (size_t i = 0; status == KP_OK && i < names.count; i++)
        status = queue_or_parts(splitter, names.items[i], err);
    kp_array_free(&names);
    return status;
}

/* The first name always fits, as it was tried alone. */
static enum kp_status fill_group(struct splitter *splitter, struct kp_passes *group,
                                 struct kp_error *err) {
    unsigned misses[MAX_UNITS] = {0};
    struct kp_names units = {0};
    enum kp_status status = KP_OK;
    size_t kept = 0;
    for (size_t i = 0; status == KP_OK && i < splitter->waiting.count; i++) {
        const char *name = splitter->waiting.items[i];
        size_t unit = kp_names_add_bytes(&units, name, strcspn(name, "_"));
        bool fits = false;
        if (unit == KP_NONE)
            status = kp_fail_nomem(err);
        else if (misses[unit % MAX_UNITS] < MISSES_PER_UNIT)
            status = try_adding(splitter, group, name, &fits, err);
        if (!fits) {
            misses[unit % MAX_UNITS]++;
            splitter->waiting.items[kept++] = name;
        }
    }
    if (status == KP_OK && kept == splitter->waiting.count)
        status = kp_fail(err, KP_ERR_CUDA,
                         "CUPTI refuses '%s', which it took before; run 'kprof doctor'",
                         splitter->waiting.items[0]);
    splitter->waiting.count = kept;
    kp_names_free(&units);
    return status;
}

static enum kp_status split(struct splitter *splitter, struct kp_error *err) {
    const kp_strings *metrics = &splitter->out->whole.metrics;
    for (size_t i = 0; i < metrics->count; i++)
        KP_TRY(queue_or_parts(splitter, metrics->items[i], err));
    KP_TRY(queue_device_level(splitter, err));
    enum kp_status status = KP_OK;
    while (status == KP_OK && splitter->waiting.count > 0) {
        struct kp_passes group = {0};
        status = fill_group(splitter, &group, err);
        if (status == KP_OK && !kp_array_push(&splitter->out->groups, group.metrics))
            status = kp_fail_nomem(err);
        if (status == KP_OK)
            group.metrics = (kp_strings){0};
        kp_passes_free(&group);
    }
    return status;
}

enum kp_status kp_groups_split(struct kp_chip *chip, const struct kp_wants *wants,
                               const char *const *collected, size_t collected_count,
                               struct kp_groups *out, struct kp_error *err) {
    *out = (struct kp_groups){0};
    struct splitter splitter = {.chip = chip, .out = out};
    enum kp_status status = kp_passes_resolve(chip, wants, &out->whole, err);
    for (size_t i = 0; status == KP_OK && i < collected_count; i++)
        if (kp_names_add(&splitter.seen, collected[i]) == KP_NONE)
            status = kp_fail_nomem(err);
    if (status == KP_OK)
        status = split(&splitter, err);
    kp_names_free(&splitter.seen);
    kp_array_free(&splitter.waiting);
    return status;
}

void kp_groups_free(struct kp_groups *groups) {
    for (size_t i = 0; i < groups->groups.count; i++)
        kp_array_free(&groups->groups.items[i]);
    for (size_t i = 0; i < groups->maxima.count; i++)
        kp_array_free(&groups->maxima.items[i].parts);
    kp_array_free(&groups->groups);
    kp_array_free(&groups->maxima);
    kp_array_free(&groups->unserved);
    kp_passes_free(&groups->whole);
}
