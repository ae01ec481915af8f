/* rerun.h: commands that run the user's program again, and take the same launches. */
#ifndef KP_CLI_RERUN_H
#define KP_CLI_RERUN_H

#include "base/buf.h"
#include "cli/run.h"
#include "report/launch.h"

/* The run fact that holds the options which chose the launches, quoted for a shell. */
#define KP_FILTERS_FACT "filters"

/* Each appends options, with a space between them and whatever `out` holds. */
void kp_rerun_add_each(struct kp_buf *out, const char *option, const kp_strings *values);
void kp_rerun_add_filters(struct kp_buf *out, const struct kp_filter_settings *filters);
void kp_rerun_add_run_filters(struct kp_buf *out, const struct kp_run_settings *run, uint64_t top);

/* Appends the filters that take the launches which `shown` keeps of a stored run. Where the two
 * sets of filters cannot be joined, those are the run's own, which take more. */
void kp_rerun_add_narrowed(struct kp_buf *out, const struct kp_run *run,
                           const struct kp_filter_settings *shown);

/* Appends the run's replay mode, cache control and filters, and then its program. */
void kp_rerun_add_program(struct kp_buf *out, const struct kp_run *run);

#endif
