#include "spool/strategies.h"

#include <string.h>

const struct kp_strategy kp_strategies[] = {
    {"plain", .target_nesting_level = 0},
    {"config-per-launch", .configures_each_launch = true},
    {"enable-per-launch", .enables_each_launch = true},
    {"push", .enables_each_launch = true, .pushes_range = true},
    {"nesting-level-1", .enables_each_launch = true, .target_nesting_level = 1},
    {"user-range", .enables_each_launch = true, .pushes_range = true, .is_user_range = true,
     .target_nesting_level = 1},
    {0},
};

const struct kp_strategy *kp_strategy_find(const char *name) {
    for (const struct kp_strategy *strategy = kp_strategies; strategy->name; strategy++) {
        if (strcmp(name, strategy->name) == 0)
            return strategy;
    }
    return NULL;
}
