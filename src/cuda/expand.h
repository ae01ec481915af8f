/* expand.h: from one spelling of a want to the full metric names it stands for on a chip. */
#ifndef KP_CUDA_EXPAND_H
#define KP_CUDA_EXPAND_H

#include "base/arena.h"
#include "cuda/chip.h"

/* Appends nothing if the chip has no such metric. The names live in `arena`. */
enum kp_status kp_metric_expand(struct kp_chip *chip, const char *spelt, struct kp_arena *arena,
                                kp_strings *names, struct kp_error *err);

/* For a spelling that expands to nothing: whether another chip has it, and a sentence that says
 * so or offers the nearest name. *note lives in `arena`. */
enum kp_status kp_metric_explain_absence(struct kp_chip *chip, const char *spelt,
                                         struct kp_arena *arena, bool *is_on_other_chip,
                                         const char **note, struct kp_error *err);

/* The same for a counter that a named metric rests on. It offers no other name for a real one. */
enum kp_status kp_metric_explain_need(struct kp_chip *chip, const char *name,
                                      struct kp_arena *arena, bool *is_on_other_chip,
                                      const char **note, struct kp_error *err);

#endif
