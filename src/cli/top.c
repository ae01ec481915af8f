#include "cli/top.h"

#include "analysis/summary.h"
#include "analysis/trace_stats.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "record/trace_run.h"

#include <string.h>

/* A kernel that made the list. */
struct pick {
    const struct kp_trace_row *row;
    int64_t launch_id; /* in the report; KP_UNKNOWN until the second run has measured it */
    bool shape_differs;
};

struct top {
    const struct kp_run_request *request;
    struct kp_report *report;
    struct kp_trace *trace;
    struct kp_trace_stats *stats;
    KP_ARRAY(struct pick) picks;
    KP_ARRAY(struct kp_target) targets;
};

enum kp_status kp_top_check(const struct kp_run_request *request, struct kp_error *err) {
    struct kp_filter_settings others = *request->filter;
    others.spec.kernel_names.count = 0;
    if (!kp_filter_is_empty(&others))
        return kp_fail(err, KP_ERR_USAGE,
                       "--top chooses the launches itself, so of the filters it takes only "
                       "--kernel-name and --profile-from-start; leave the others out");
    return KP_OK;
}

static enum kp_status trace_program(struct top *top, struct kp_trace_result *result,
                                    struct kp_error *err) {
    const struct kp_run_settings *settings = top->request->settings;
    struct kp_trace_job job = {
        .program = {.argv = top->request->program,
                    .stdout_to_stderr = top->request->stdout_to_stderr,
                    .null_stdin = settings->null_stdin,
                    .timeout_s = settings->timeout_s},
        .cupti = settings->cupti,
        .process_filter = settings->process_filter,
        .application_only = settings->target_processes == KP_PROCESSES_APPLICATION,
        .capture = settings->waits_for_start ? KP_CAPTURE_PROFILER_API : KP_CAPTURE_NONE};
    KP_TRY(kp_trace_run(&job, top->report, result, err));
    if (result->events == 0)
        return KP_OK;
    KP_TRY(kp_trace_open(kp_report_store(top->report), NULL, &top->trace, err));
    return kp_trace_stats_compute(top->trace, &top->stats, err);
}

static enum kp_status pick_kernels(struct top *top, uint64_t count, struct kp_error *err) {
    struct kp_filter *filter = NULL;
    KP_TRY(kp_filter_compile(&top->request->filter->spec, &filter, err));
    const struct kp_trace_table *kernels = &top->stats->kernels;
    bool added = true;
    for (size_t i = 0; i < kernels->count && top->picks.count < count && added; i++) {
        const struct kp_typical_launch *typical = &kernels->rows[i].typical;
        const struct kp_kernel *kernel = typical->kernel;
        if (kp_filter_kernel(filter, kernel->function, kernel->demangled, kernel->mangled))
            continue;
        struct kp_target target = {kp_text_or(kernel->mangled, kernel->demangled),
                                   (int64_t)typical->ordinal};
        added = kp_array_push(&top->picks, (struct pick){&kernels->rows[i], KP_UNKNOWN, false}) &&
                (typical->ordinal == 0 || kp_array_push(&top->targets, target));
    }
    kp_filter_free(filter);
    return added ? KP_OK : kp_fail_nomem(err);
}

static void announce(const struct top *top) {
    double percent = 0;
    for (size_t i = 0; i < top->picks.count; i++)
        percent += top->picks.items[i].row->percent;
    kp_log_info("The top %zu of %zu kernel%s took %s of the kernel time. Run 2 of 2: profiling a "
                "typical launch of each.",
                top->picks.count, top->stats->kernels.count, kp_plural(top->stats->kernels.count),
                kp_number_spoken(percent, "%").text);
}

static enum kp_status find_measured(struct top *top, struct kp_error *err) {
    static const struct kp_pick no_values = {0};
    struct kp_source *measured = NULL;
    enum kp_status status = kp_report_view(top->report, &measured, err);
    for (size_t i = 0; status == KP_OK && i < measured->launch_count; i++) {
        struct kp_launch launch;
        status = kp_source_read(measured, i, &no_values, &launch, err);
        for (size_t p = 0; status == KP_OK && p < top->picks.count; p++) {
            struct pick *pick = &top->picks.items[p];
            const struct kp_event_shape *shape = pick->row->typical.shape;
            if (pick->launch_id != KP_UNKNOWN ||
                strcmp(pick->row->name, launch.kernel->demangled) != 0)
                continue;
            pick->launch_id = launch.id;
            pick->shape_differs = memcmp(shape->grid, launch.grid, sizeof(launch.grid)) != 0 ||
                                  memcmp(shape->block, launch.block, sizeof(launch.block)) != 0;
        }
    }
    kp_source_close(measured);
    return status;
}

static enum kp_status warn(struct top *top, const struct pick *pick, const char *what,
                           struct kp_error *err) {
    char text[512];
    snprintf(text, sizeof(text), "%s %s", pick->row->brief, what);
    kp_log_warning("%s", text);
    return kp_report_add_notice(top->report, true, text, err);
}

/* Gives the kernel's launch its figures from the traced run. One that the second run did not
 * measure gets the traced launch instead, so that no kernel of the list is silently missing. */
static enum kp_status add_traced(struct top *top, const struct pick *pick, struct kp_error *err) {
    static const struct kp_metric metrics[] = {{KP_TRACE_CALLS, ""},
                                               {KP_TRACE_TOTAL_NS, "ns"},
                                               {KP_TRACE_SHARE, "%"},
                                               {KP_DURATION_METRIC, "ns"}};
    const struct kp_trace_row *row = pick->row;
    const struct kp_typical_launch *typical = &row->typical;
    const struct kp_value values[] = {kp_value_of((double)row->calls),
                                      kp_value_of((double)row->total_ns), kp_value_of(row->percent),
                                      kp_value_of((double)typical->duration_ns)};
    if (pick->launch_id != KP_UNKNOWN) {
        for (size_t i = 0; i + 1 < KP_ARRAY_LEN(metrics); i++)
            KP_TRY(kp_report_add_value(top->report, pick->launch_id, &metrics[i], values[i], err));
        return !pick->shape_differs
                   ? KP_OK
                   : warn(top, pick,
                          "had another grid or block in the second run, so its counters may not "
                          "be typical; fix the program's seed and input to make the runs alike.",
                          err);
    }
    const struct kp_device device = {KP_UNKNOWN, .cc_major = KP_UNKNOWN, .cc_minor = KP_UNKNOWN};
    struct kp_launch launch = {.id = KP_UNKNOWN,
                               .process = &typical->process->id,
                               .device = &device,
                               .kernel = typical->kernel,
                               .context = KP_UNKNOWN,
                               .stream = KP_UNKNOWN,
                               .passes = KP_UNKNOWN,
                               .skipped = typical->ordinal ? "not-reached" : "graph",
                               .values = values};
    memcpy(launch.grid, typical->shape->grid, sizeof(launch.grid));
    memcpy(launch.block, typical->shape->block, sizeof(launch.block));
    KP_TRY(kp_report_add_launch(top->report, &launch, metrics, KP_ARRAY_LEN(metrics), err));
    return warn(top, pick,
                typical->ordinal
                    ? "has only its traced time: the second run did not reach the same launch. "
                      "Make the runs alike, or profile it with --kernel-name."
                    : "has only its traced time: it ran in CUDA graphs alone, which are not "
                      "replayed. Run with graphs off for its counters.",
                err);
}

static enum kp_status run_twice(struct top *top, uint64_t count, struct kp_profile_result *result,
                                struct kp_error *err) {
    kp_log_info("--top runs the program twice. Run 1 of 2: tracing, to rank its kernels.");
    struct kp_trace_result traced = {0};
    enum kp_status status = trace_program(top, &traced, err);
    *result =
        (struct kp_profile_result){.complete = traced.complete, .exit_status = traced.exit_status};
    KP_TRY(status);
    size_t kernel_count = top->stats ? top->stats->kernels.count : 0;
    if (kernel_count > 0)
        KP_TRY(pick_kernels(top, count, err));
    if (kernel_count == 0 || top->picks.count == 0) {
        kp_log_warning("No kernels were profiled: %s.",
                       kernel_count
                           ? "--kernel-name matches none that ran; `kprof trace` lists them"
                           : "the traced run launched none");
        if (top->request->settings->fails_if_empty && result->exit_status == 0)
            result->exit_status = 1;
        return KP_OK;
    }
    /* Whoever interrupts the first run does not want a second. */
    if (top->targets.count > 0 && !kp_interruption()) {
        announce(top);
        struct kp_run_request request = *top->request;
        request.targets = top->targets.items;
        request.target_count = top->targets.count;
        KP_TRY(kp_run_profile(&request, top->report, result, err));
        result->complete &= traced.complete;
        if (result->exit_status == 0)
            result->exit_status = traced.exit_status;
        KP_TRY(find_measured(top, err));
    }
    for (size_t i = 0; i < top->picks.count; i++) {
        KP_TRY(add_traced(top, &top->picks.items[i], err));
        result->launches += top->picks.items[i].launch_id == KP_UNKNOWN;
    }
    return KP_OK;
}

enum kp_status kp_top_run(const struct kp_run_request *request, uint64_t count,
                          struct kp_report *report, struct kp_profile_result *result,
                          struct kp_error *err) {
    struct top top = {.request = request, .report = report};
    enum kp_status status = run_twice(&top, count, result, err);
    kp_array_free(&top.picks);
    kp_array_free(&top.targets);
    kp_trace_stats_free(top.stats);
    kp_trace_close(top.trace);
    return status;
}
