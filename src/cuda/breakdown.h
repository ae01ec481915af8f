/* breakdown.h: the counters that a throughput is the maximum of. CUPTI's host API cannot list them,
 * so this is the one use of the deprecated NVPW library, and kprof works without it. */
#ifndef KP_CUDA_BREAKDOWN_H
#define KP_CUDA_BREAKDOWN_H

#include "base/error.h"
#include "base/names.h"

struct kp_breakdown;

/* *out is NULL, with KP_OK, if `nvperf` is NULL or cannot serve the chip. */
enum kp_status kp_breakdown_open(void *nvperf, const char *chip, struct kp_breakdown **out,
                                 struct kp_error *err);

/* Adds the base names of a throughput's counters, at any depth. */
enum kp_status kp_breakdown_list(const struct kp_breakdown *breakdown, const char *throughput,
                                 struct kp_names *counters, struct kp_error *err);

void kp_breakdown_close(struct kp_breakdown *breakdown); /* Accepts NULL. */

#endif
