/* strategies.h: the ways of driving CUPTI's range profiler, in the order that the collector tries
 * them for as long as a replay comes back empty. */
#ifndef KP_SPOOL_STRATEGIES_H
#define KP_SPOOL_STRATEGIES_H

#include <stdbool.h>
#include <stdint.h>

struct kp_strategy {
    const char *name;
    bool configures_each_launch, enables_each_launch;
    bool pushes_range, is_user_range;
    uint16_t target_nesting_level;
};

/* Ended by an entry whose name is NULL. */
extern const struct kp_strategy kp_strategies[];

/* NULL if there is none of that name. */
const struct kp_strategy *kp_strategy_find(const char *name);

#endif
