/* nvtx.h: follows the program's NVTX ranges, for the filters and to label launches.
 *
 * It serves NVTX's calls itself instead of going through CUPTI, so a range that opens before
 * cuInit is seen, and loads nothing. */
#ifndef KP_INJECT_NVTX_H
#define KP_INJECT_NVTX_H

#include "base/buf.h"
#include "inject/collector.h"

/* As InitializeInjectionNvtx2. It and kp_nvtx_start are called under the set-up lock. */
int kp_nvtx_take(void *get_export_table);
enum kp_status kp_nvtx_start(struct kp_error *err);

/* The NVTX filter that drops a launch made by this thread now, or KP_REASON_NONE. For a dropped
 * one it also counts what would have taken it, for the hints of an empty run. */
enum kp_reason kp_nvtx_test(void);

/* The ranges open for this thread, valid until it next calls this. */
const char *kp_nvtx_spell_open(void);

/* For a mode that leaves NVTX to CUPTI, after kp_nvtx_start and only if the plan sets `nvtx`: takes
 * each callback of the NVTX domain, and says whether the filters take this thread's ranges now. */
void kp_nvtx_follow(CUpti_CallbackId id, const CUpti_NvtxData *data);
bool kp_nvtx_is_taken(void);

/* What NVTX's calls come down to; nvtx_calls.c makes them. Strings are copied. */
int kp_nvtx_push(const char *domain, const char *name);
int kp_nvtx_pop(const char *domain);
uint64_t kp_nvtx_open(const char *domain, const char *name,
                      const uint64_t *id); /* NULL: a new id */
void kp_nvtx_close(uint64_t id);
/* A copy that lasts for good; equal texts share one. NULL when out of memory. */
const char *kp_nvtx_keep(const char *text);

/* A wide name, or an nvtxEventAttributes_t's, as UTF-8. Never NULL; it may live in `scratch`. */
const char *kp_nvtx_narrow(const wchar_t *wide, struct kp_buf *scratch);
const char *kp_nvtx_message(const void *attributes, struct kp_buf *scratch);

#endif
