/* nvtx.h: follows the program's NVTX ranges, for the filters and to label launches.
 *
 * It serves NVTX's calls itself instead of going through CUPTI, so a range that opens before
 * cuInit is seen, and loads nothing. */
#ifndef KP_INJECT_NVTX_H
#define KP_INJECT_NVTX_H

#include "inject/collector.h"

/* As InitializeInjectionNvtx2. It and kp_nvtx_start are called under the set-up lock. */
int kp_nvtx_take(void *get_export_table);
enum kp_status kp_nvtx_start(struct kp_error *err);

/* The NVTX filter that drops a launch made by this thread now, or KP_REASON_NONE. For a dropped
 * one it also counts what would have taken it, for the hints of an empty run. */
enum kp_reason kp_nvtx_test(void);

/* The ranges open for this thread, valid until it next calls this. */
const char *kp_nvtx_spell_open(void);

/* What NVTX's calls come down to; nvtx_calls.c makes them. Strings are copied. */
int kp_nvtx_push(const char *domain, const char *name);
int kp_nvtx_pop(const char *domain);
uint64_t kp_nvtx_open(const char *domain, const char *name);
void kp_nvtx_close(uint64_t id);
/* A copy that lasts for good; equal texts share one. NULL when out of memory. */
const char *kp_nvtx_keep(const char *text);

#endif
