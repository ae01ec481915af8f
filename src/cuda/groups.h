/* groups.h: for application replay, splits what is wanted into groups that take one pass each.
 * The first run comes before the chip is known, so the collector chooses its group. */
#ifndef KP_CUDA_GROUPS_H
#define KP_CUDA_GROUPS_H

#include "cuda/passes.h"

/* A throughput takes several passes, but is the largest of counters that take one each. */
struct kp_maximum {
    const char *name;
    kp_strings parts;
};

/* Its strings last while it and the chip do. */
struct kp_groups {
    KP_ARRAY(kp_strings) groups; /* for the second run and those after it */
    KP_ARRAY(struct kp_maximum) maxima;
    kp_strings unserved;    /* metrics that alone take several passes */
    struct kp_passes whole; /* the wants as kernel replay has them, with the absent ones */
};

/* The wants for the first run: as many of the leading ones as fit in a pass. They point into
 * `wants` and the arena. False when out of memory. */
bool kp_groups_first_wants(const struct kp_wants *wants, struct kp_arena *arena,
                           struct kp_wants *out);

/* `collected` is what the first run took. Release *out with kp_groups_free, whatever the result. */
enum kp_status kp_groups_split(struct kp_chip *chip, const struct kp_wants *wants,
                               const char *const *collected, size_t collected_count,
                               struct kp_groups *out, struct kp_error *err);
void kp_groups_free(struct kp_groups *groups);

#endif
