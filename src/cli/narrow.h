/* narrow.h: the launch filters, applied to stored launches. */
#ifndef KP_CLI_NARROW_H
#define KP_CLI_NARROW_H

#include "cli/filter_options.h"
#include "report/source.h"

/* Replaces *source by one that owns it and has only the launches that pass. Where none does, it
 * logs a warning that says why. On failure *source is as it was. */
enum kp_status kp_source_narrow(struct kp_source **source, const struct kp_filter_settings *filters,
                                struct kp_error *err);

#endif
