/* trial.h: finds out whether a device's counters can be used, by opening and closing a session. */
#ifndef KP_CUDA_TRIAL_H
#define KP_CUDA_TRIAL_H

#include "cuda/cupti.h"

/* After kp_driver_start and kp_counters_initialize. It makes a context, and launches nothing. */
enum kp_status kp_counters_try(const struct kp_driver *driver, const struct kp_cupti *cupti,
                               CUdevice device, const char *chip_name, struct kp_error *err);

#endif
