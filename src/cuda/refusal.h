/* refusal.h: what CUPTI's error codes mean for the user. */
#ifndef KP_CUDA_REFUSAL_H
#define KP_CUDA_REFUSAL_H

#include "base/value.h"
#include "cuda/cupti.h"

/* Fills err with the cause, the remedy, and the call with its code. Returns KP_ERR_CUDA. */
enum kp_status kp_cupti_fail(const struct kp_cupti *cupti, const char *call, CUptiResult result,
                             struct kp_error *err);

/* The same for a refusal that was no return code: `cause` picks the advice, and `evidence` says
 * what CUPTI did. */
enum kp_status kp_cupti_refuse(const struct kp_cupti *cupti, CUptiResult cause,
                               const char *evidence, struct kp_error *err);

/* Why counters are missing after this result: denied, busy, unsupported or pass-failed. */
enum kp_missing kp_cupti_missing(CUptiResult result);

/* RmProfilingAdminOnly from the driver's parameters: 1, 0, or -1 if it cannot be read. */
int kp_driver_admin_only(void);

#endif
