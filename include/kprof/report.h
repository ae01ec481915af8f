/* kprof/report.h: reads the profiled launches in a kprof report. It needs no GPU and no CUDA.
 *
 * Compile with `pkg-config --cflags --libs kprof-report`, or in CMake use find_package(kprof) and
 * link kprof::report or kprof::report_static.
 *
 * Use a report from one thread at a time; different reports are independent. A file is treated as
 * untrusted. Strings are UTF-8 as far as the profiled program's were, and may hold control
 * characters. A string that is not known is NULL, and a number that is not known is -1.
 *
 * Later releases only add functions, enumerators, and members at the end of the structures that the
 * library hands out by pointer. */
#ifndef KPROF_REPORT_H
#define KPROF_REPORT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KPROF_API __attribute__((visibility("default")))

enum kprof_status {
    KPROF_OK = 0,
    KPROF_ERROR_ARGUMENT = 1, /* a null pointer, or no launch has that index */
    KPROF_ERROR_IO = 2,       /* the file cannot be read */
    KPROF_ERROR_FORMAT = 3,   /* it is no report, or is truncated or corrupt */
    KPROF_ERROR_NEWER = 4,    /* a later kprof wrote it */
    KPROF_ERROR_MEMORY = 5
};

/* What failed, why, and what to try. Every function that takes one also accepts NULL. */
struct kprof_error {
    char message[1024];
};

struct kprof_report;

/* The library's release, such as "0.1.0". */
KPROF_API const char *kprof_version(void);

/* On KPROF_OK the caller owns *out and must close it. Otherwise *out is NULL. */
KPROF_API enum kprof_status kprof_report_open(const char *path, struct kprof_report **out,
                                              struct kprof_error *error);
KPROF_API void kprof_report_close(struct kprof_report *report); /* Accepts NULL. */

/* The run. These strings are valid until the report is closed. */

/* "measured", "imported", or "synthetic" for figures that no GPU produced. */
KPROF_API const char *kprof_report_origin(const struct kprof_report *report);
/* 0 if the run was stopped early. */
KPROF_API int kprof_report_is_complete(const struct kprof_report *report);
/* A setting or version, such as "command" or "clock-control"; or NULL. */
KPROF_API const char *kprof_report_fact(const struct kprof_report *report, const char *key);

/* Each of these four gives NULL past the last. */
KPROF_API const char *kprof_report_fact_key(const struct kprof_report *report, size_t index);
/* What a reader should know about the run, such as that counters were denied. */
KPROF_API const char *kprof_report_notice(const struct kprof_report *report, size_t index);
/* Every metric that any launch has, sorted by name, and its base unit: "ns", "byte", "%", ""... */
KPROF_API const char *kprof_report_metric_name(const struct kprof_report *report, size_t index);
KPROF_API const char *kprof_report_metric_unit(const struct kprof_report *report, size_t index);

KPROF_API size_t kprof_report_metric_count(const struct kprof_report *report);
KPROF_API size_t kprof_report_launch_count(const struct kprof_report *report);

/* Launches. A launch, and a value's text, are valid until another launch is read. */

struct kprof_launch {
    int64_t id;
    const char *kernel;   /* never NULL: "void ns::scale<float>(float *, int)" */
    const char *function; /* never NULL: "scale" */
    const char *mangled;
    int64_t grid[3], block[3];
    int64_t context, stream;
    const char *device; /* "NVIDIA H100 PCIe" */
    int64_t device_ordinal, cc_major, cc_minor;
    const char *process, *host;
    int64_t pid, rank;
    const char *nvtx; /* the ranges that were open, outermost first, joined by '/' */
    int64_t passes;
    const char *skipped; /* why it was only timed; NULL if it was replayed */
    int64_t invocations; /* 1, or how many launches an imported summary averaged */
};

/* `index` counts from 0, in the order of the ids. */
KPROF_API enum kprof_status kprof_report_launch(struct kprof_report *report, size_t index,
                                                const struct kprof_launch **out,
                                                struct kprof_error *error);

/* Exactly one of the three is set. */
struct kprof_value {
    double number;       /* in the metric's base unit; else NaN */
    const char *text;    /* for the few values that are words; else NULL */
    const char *missing; /* why there is no value, such as "not-collected"; else NULL */
};

/* A metric that the launch lacks is no error: its value says why it is missing. */
KPROF_API enum kprof_status kprof_report_value(struct kprof_report *report, size_t index,
                                               const char *metric, struct kprof_value *out,
                                               struct kprof_error *error);

#ifdef __cplusplus
}
#endif

#endif
