/* live_options.h: the options that only a running program can honour. */
#ifndef KP_CLI_LIVE_OPTIONS_H
#define KP_CLI_LIVE_OPTIONS_H

#include "cli/command.h"

/* For a command that shows stored data: names those that were given, in one warning.
 * `evaluates_spool` is whether it evaluates a kept spool's counters, which takes --cupti. */
void kp_warn_of_live_options(const struct kp_invocation *invocation, bool evaluates_spool);

#endif
