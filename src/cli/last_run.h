/* last_run.h: a run without -o is kept, so that it can be looked at again without rerunning.
 * Each run writes its own file, since several ranks may run at once; the newest is the last run. */
#ifndef KP_CLI_LAST_RUN_H
#define KP_CLI_LAST_RUN_H

#include "base/arena.h"

/* Where this process should write its run. NULL if the user has no place for it. */
const char *kp_last_run_target(struct kp_arena *arena);

/* The newest run, or NULL. */
const char *kp_last_run_find(struct kp_arena *arena);

/* Once this process's run is written: removes the others, unless they are still being written. */
void kp_last_run_forget_others(struct kp_arena *arena);

#endif
