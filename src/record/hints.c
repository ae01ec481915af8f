/* Filters apply in order, so the last one that dropped anything is the one that emptied the run. */
#include "base/kernel_name.h"
#include "base/log.h"
#include "base/regex.h"
#include "base/text.h"
#include "record/command_line.h"
#include "record/profiling.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_KERNELS_LISTED = 30, MAX_RANGES_LISTED = 12 };

static void log_correction(const struct kp_profiling *profiling, struct kp_correction correction) {
    struct kp_buf command = {0};
    if (kp_command_line_correct(&command, profiling->job->words, &correction)) {
        kp_log_warning("Try: %s", kp_buf_text(&command));
    } else if (correction.value) {
        kp_command_line_word(&command, correction.value);
        kp_log_warning("Try %s %s.", correction.option, kp_buf_text(&command));
    } else {
        kp_log_warning("Try without %s.", correction.option);
    }
    kp_buf_free(&command);
}

static const char *filtered_name(const struct kp_profiling *profiling, size_t index) {
    const struct kp_kernel *kernel = &profiling->kernels.items[index]->names;
    enum kp_name_base base = profiling->job->plan.filter.name_base;
    return base == KP_NAME_DEMANGLED ? kernel->demangled
           : base == KP_NAME_MANGLED ? kp_text_or(kernel->mangled, kernel->demangled)
                                     : kernel->function;
}

static void correct_name(const struct kp_profiling *profiling, const char *old, const char *value) {
    log_correction(profiling, (struct kp_correction){"--kernel-name", 'k', old, value});
}

/* A kernel that the pattern finds in its full name, though not in the one that filters see. */
static const struct kp_kernel *find_by_full_name(const struct kp_profiling *profiling,
                                                 const char *typed) {
    const char *pattern = kp_text_after(typed, "regex:");
    struct kp_regex *regex = NULL;
    struct kp_error unusable;
    if (pattern && kp_regex_compile(pattern, KP_REGEX_ANYWHERE, &regex, &unusable) != KP_OK)
        return NULL;
    char *function = strpbrk(typed, ":<(") && !pattern ? kp_kernel_function(typed) : NULL;
    const struct kp_kernel *found = NULL;
    for (size_t i = 0; !found && i < profiling->kernels.count; i++) {
        const struct kp_kernel *kernel = &profiling->kernels.items[i]->names;
        if (regex ? kp_regex_matches(regex, kernel->demangled)
                  : (function && strcmp(function, kernel->function) == 0) ||
                        strcmp(typed, kp_text_or(kernel->mangled, "")) == 0)
            found = kernel;
    }
    free(function);
    kp_regex_free(regex);
    return found;
}

static bool hint_full_name(const struct kp_profiling *profiling, const char *typed) {
    const struct kp_kernel *kernel = find_by_full_name(profiling, typed);
    if (!kernel || profiling->job->plan.filter.name_base != KP_NAME_FUNCTION)
        return false;
    kp_log_warning("--kernel-name sees the bare function name, '%s', with no namespace, template "
                   "arguments or parameters. To match those, add --kernel-name-base demangled and "
                   "use regex:.",
                   kernel->function);
    correct_name(profiling, typed, kernel->function);
    return true;
}

/* Also for a shell's *part*, which is no pattern here. */
static bool hint_part(const struct kp_profiling *profiling, const char *typed) {
    const char *start = typed + strspn(typed, "*");
    size_t length = strlen(start);
    while (length > 0 && start[length - 1] == '*')
        length--;
    for (size_t i = 0; length > 0 && i < profiling->kernels.count; i++) {
        const char *name = filtered_name(profiling, i);
        if (!memmem(name, strlen(name), start, length))
            continue;
        kp_log_warning("'%s' is only part of the name '%.200s'. --kernel-name must match the whole "
                       "name, unless it starts with regex:.",
                       typed, name);
        struct kp_buf pattern = {0};
        kp_buf_puts(&pattern, "regex:");
        for (size_t at = 0; at < length; at++)
            kp_buf_printf(&pattern, "%s%c", strchr("\\^$.|?*+()[]{}", start[at]) ? "\\" : "",
                          start[at]);
        if (!pattern.failed)
            correct_name(profiling, typed, kp_buf_text(&pattern));
        kp_buf_free(&pattern);
        return true;
    }
    return false;
}

static bool names_a_kernel(const struct kp_profiling *profiling, const char *typed) {
    struct kp_filter_spec spec = {.kernel_names = {.items = &typed, .count = 1},
                                  .name_base = profiling->job->plan.filter.name_base};
    struct kp_filter *filter = NULL;
    struct kp_error unusable;
    if (kp_filter_compile(&spec, &filter, &unusable) != KP_OK)
        return false;
    bool found = false;
    for (size_t i = 0; !found && i < profiling->kernels.count; i++) {
        const struct kp_kernel *kernel = &profiling->kernels.items[i]->names;
        found = kp_filter_kernel(filter, kernel->function, kernel->demangled, kernel->mangled) ==
                KP_TAKEN;
    }
    kp_filter_free(filter);
    return found;
}

static void hint_kernel_name(const struct kp_profiling *profiling, const char *typed) {
    if (names_a_kernel(profiling, typed)) {
        kp_log_warning("'%s' names a kernel, but each of its launches was dropped by another "
                       "filter, or only captured into a graph. Loosen the other filters, or choose "
                       "another kernel.",
                       typed);
        return;
    }
    const char *pattern = kp_text_after(typed, "regex:");
    if (hint_full_name(profiling, typed) || (!pattern && hint_part(profiling, typed)))
        return;
    struct kp_nearest nearest = {.typed = pattern ? pattern : typed};
    for (size_t i = 0; i < profiling->kernels.count; i++)
        kp_nearest_offer(&nearest, filtered_name(profiling, i));
    if (!nearest.best) {
        kp_log_warning("No kernel's name matches '%s'; choose from those below.", typed);
        return;
    }
    kp_log_warning("No kernel's name matches '%s'. Did you mean '%s'?", typed, nearest.best);
    correct_name(profiling, typed, nearest.best);
}

static const struct kp_seen_note *find_note(const struct kp_profiling *profiling,
                                            const char *kind) {
    for (size_t i = 0; i < profiling->notes.count; i++)
        if (strcmp(profiling->notes.items[i].kind, kind) == 0)
            return &profiling->notes.items[i];
    return NULL;
}

/* A filter sees only what the earlier ones leave, so its hint can speak of no more. */
static const char *no_launch_before(const struct kp_profiling *profiling, enum kp_reason filter) {
    for (enum kp_reason earlier = KP_REASON_NONE + 1; earlier < filter; earlier++)
        if (profiling->outcomes[earlier] > 0)
            return "No launch that the other filters chose";
    return "No launch";
}

static void hint_nvtx_ranges(const struct kp_profiling *profiling) {
    if (find_note(profiling, KP_NOTE_NVTX_CORRECTION) ||
        find_note(profiling, KP_NOTE_NVTX_OTHER_THREAD))
        return;
    const struct kp_texts *includes = &profiling->job->plan.nvtx_include;
    struct kp_nearest nearest = {.typed = includes->count ? includes->items[0] : ""};
    struct kp_buf ranges = {0};
    size_t count = 0;
    for (size_t i = 0; i < profiling->notes.count; i++) {
        const struct kp_seen_note *note = &profiling->notes.items[i];
        if (strcmp(note->kind, KP_NOTE_NVTX_RANGE) != 0)
            continue;
        if (count++ < MAX_RANGES_LISTED)
            kp_buf_printf(&ranges, "%s'%.100s'", count > 1 ? ", " : "", note->text);
        kp_nearest_offer(&nearest, note->text);
    }
    const char *no_launch = no_launch_before(profiling, KP_REASON_NVTX_INCLUDE);
    if (count == 0) {
        kp_log_warning("%s was inside any NVTX range, so --nvtx-include can match nothing.",
                       no_launch);
        log_correction(profiling, (struct kp_correction){.option = "--nvtx-include"});
    } else {
        kp_log_warning("%s was inside a range that --nvtx-include names. The program's ranges "
                       "include %s.",
                       no_launch, kp_buf_text(&ranges));
    }
    if (nearest.best && strcmp(nearest.best, nearest.typed) != 0)
        log_correction(profiling,
                       (struct kp_correction){"--nvtx-include", 0, nearest.typed, nearest.best});
    kp_buf_free(&ranges);
}

/* The include that a correction was made from. */
static const char *find_corrected(const struct kp_profiling *profiling, const char *corrected) {
    const struct kp_texts *includes = &profiling->job->plan.nvtx_include;
    const char *best = NULL;
    for (size_t i = 0; i < includes->count; i++)
        if (!best ||
            kp_text_distance(includes->items[i], corrected) < kp_text_distance(best, corrected))
            best = includes->items[i];
    return best;
}

enum kp_status kp_hint_nvtx_misses(struct kp_profiling *profiling, struct kp_error *err) {
    for (size_t i = 0; i < profiling->notes.count; i++) {
        const struct kp_seen_note *note = &profiling->notes.items[i];
        if (note->count > 0 && strcmp(note->kind, KP_NOTE_NVTX_OTHER_THREAD) == 0)
            KP_TRY(kp_recorder_say(
                &profiling->recorder, KP_SAY_WARNING, err,
                "%" PRIu64 " %s came from other threads while '%s' was open, and a push/pop range "
                "covers only its own thread. PyTorch's backward pass is such a case. Use a "
                "start/end range (torch.cuda.nvtx.range_start), and name it without the slash.",
                note->count, kp_launches(note->count), note->text));
        if (note->count == 0 || strcmp(note->kind, KP_NOTE_NVTX_CORRECTION) != 0)
            continue;
        kp_log_warning("--nvtx-include '%s' would take %" PRIu64 " %s: a push/pop range needs a "
                       "slash after its name, a start/end range none, and a range in a domain "
                       "needs DOMAIN@ before it.",
                       note->text, note->count, kp_launches(note->count));
        log_correction(profiling,
                       (struct kp_correction){"--nvtx-include", 0,
                                              find_corrected(profiling, note->text), note->text});
    }
    return KP_OK;
}

static void hint_launch_skip(const struct kp_profiling *profiling) {
    uint64_t matched = profiling->outcomes[KP_REASON_LAUNCH_SKIP];
    kp_log_warning("--launch-skip %" PRIu64 " passed over every matching launch: there %s only "
                   "%" PRIu64 ". It counts launches that pass the other filters.",
                   profiling->job->plan.filter.skip, matched == 1 ? "was" : "were", matched);
    char last[24];
    snprintf(last, sizeof(last), "%" PRIu64, matched - 1);
    bool counts_overall = profiling->job->plan.filter_mode == KP_FILTER_GLOBAL;
    log_correction(profiling, (struct kp_correction){"--launch-skip", 's', NULL,
                                                     counts_overall ? last : NULL});
}

static void hint_filter(const struct kp_profiling *profiling, enum kp_reason reason) {
    const struct kp_filter_spec *filter = &profiling->job->plan.filter;
    switch (reason) {
    case KP_REASON_KERNEL_NAME:
        for (size_t i = 0; i < filter->kernel_names.count; i++)
            hint_kernel_name(profiling, filter->kernel_names.items[i]);
        return;
    case KP_REASON_NVTX_INCLUDE:
        hint_nvtx_ranges(profiling);
        return;
    case KP_REASON_LAUNCH_SKIP:
        hint_launch_skip(profiling);
        return;
    case KP_REASON_TOP:
        kp_log_warning("The second run launched none of the kernels that the first one ranked.");
        return;
    case KP_REASON_PROFILE_FROM_START:
        kp_log_warning(
            find_note(profiling, KP_NOTE_PROFILER_START)
                ? "No kernel was launched between cudaProfilerStart and cudaProfilerStop."
                : "cudaProfilerStart was never seen, and --profile-from-start off waits "
                  "for it. Call it (in PyTorch, torch.cuda.profiler.start).");
        break;
    case KP_REASON_SKIP_BEFORE_MATCH:
        kp_log_warning("--launch-skip-before-match %" PRIu64 " passed over every launch%s.",
                       filter->skip_before_match,
                       profiling->outcomes[KP_REASON_PROFILE_FROM_START]
                           ? " that --profile-from-start off left"
                           : "");
        break;
    case KP_REASON_DEVICES:
        kp_log_warning("%s was on a device that --devices names. Devices are numbered as the "
                       "program sees them: from 0, after CUDA_VISIBLE_DEVICES.",
                       no_launch_before(profiling, reason));
        break;
    case KP_REASON_KERNEL_ID:
        kp_log_warning("%s matches --kernel-id %s. Its fields are "
                       "context:stream:name:invocation, an empty one matches all, and invocations "
                       "count from 1.",
                       no_launch_before(profiling, reason), kp_text_or(filter->kernel_id, ""));
        break;
    case KP_REASON_NVTX_EXCLUDE:
        kp_log_warning("Every remaining launch was inside a range that --nvtx-exclude names.");
        break;
    default:
        return;
    }
    log_correction(profiling, (struct kp_correction){.option = kp_reason_text(reason)});
}

struct listed {
    const char *name;
    size_t distance;
};

static int compare_listed(const void *left, const void *right) {
    const struct listed *a = left, *b = right;
    return a->distance != b->distance ? (a->distance > b->distance) - (a->distance < b->distance)
                                      : strcmp(a->name, b->name);
}

/* Those nearest to what was typed come first. */
static enum kp_status list_kernels(struct kp_profiling *profiling, struct kp_error *err) {
    const kp_strings *typed = &profiling->job->plan.filter.kernel_names;
    struct listed *all = kp_arena_alloc(&profiling->arena, profiling->kernels.count, sizeof(*all));
    if (!all)
        return kp_fail_nomem(err);
    for (size_t i = 0; i < profiling->kernels.count; i++) {
        const char *name = filtered_name(profiling, i);
        all[i] = (struct listed){name, typed->count ? kp_text_distance(typed->items[0], name) : 0};
    }
    qsort(all, profiling->kernels.count, sizeof(*all), compare_listed);
    size_t count = 0;
    for (size_t i = 0; i < profiling->kernels.count; i++)
        if (count == 0 || strcmp(all[count - 1].name, all[i].name) != 0)
            all[count++] = all[i];
    kp_log_plain("Available Kernels:"); /* Scripts take the rest of each line for a name. */
    for (size_t i = 0; i < count && i < MAX_KERNELS_LISTED; i++)
        kp_log_plain("%zu. %s", i + 1, all[i].name);
    if (count > MAX_KERNELS_LISTED)
        kp_log_warning("And %zu more; 'kprof trace' lists them all.", count - MAX_KERNELS_LISTED);
    return KP_OK;
}

static void hint_no_process(struct kp_profiling *profiling) {
    const struct kp_plan *plan = &profiling->job->plan;
    if (plan->only_child_of) {
        kp_log_warning("The process that kprof started never used CUDA, and --target-processes "
                       "application-only leaves its children out.");
        log_correction(profiling, (struct kp_correction){"--target-processes", 0, NULL, "all"});
    } else if (kp_text_or(plan->process_filter, NULL)) {
        kp_log_warning("No process whose name matches '%s' used CUDA.", plan->process_filter);
        log_correction(profiling, (struct kp_correction){.option = "--target-processes-filter"});
    } else if (profiling->recorder.is_live && !profiling->recorder.is_cut_short) {
        kp_recorder_explain_no_cuda(&profiling->recorder);
    }
}

/* Any other skipped launch had passed every filter, which shows that none of them is to blame. */
static bool is_skipped_unfiltered(enum kp_reason reason) {
    return reason == KP_REASON_CAPTURE || reason == KP_REASON_GRAPH_UNTIMED;
}

enum kp_status kp_hint_why_empty(struct kp_profiling *profiling, struct kp_error *err) {
    if (profiling->processes.count == 0) {
        hint_no_process(profiling);
        return KP_OK;
    }
    if (profiling->kernels.count == 0) {
        if (!profiling->recorder.has_error && !profiling->recorder.is_cut_short)
            kp_log_warning("The program initialised CUDA, but launched no kernel.");
        return KP_OK;
    }
    enum kp_reason last = KP_REASON_COUNT - 1;
    while (last > KP_REASON_NONE && (profiling->outcomes[last] == 0 || is_skipped_unfiltered(last)))
        last--;
    hint_filter(profiling, last);
    return list_kernels(profiling, err);
}
