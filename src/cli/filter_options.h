/* filter_options.h: the options that choose launches, for a run and for -i alike. */
#ifndef KP_CLI_FILTER_OPTIONS_H
#define KP_CLI_FILTER_OPTIONS_H

#include "base/filter.h"
#include "base/nvtx_filter.h"
#include "cli/options.h"
#include "spool/plan.h"

struct kp_filter_settings {
    struct kp_filter_spec spec;
    enum kp_filter_mode mode;
    bool nvtx;
    kp_strings nvtx_include, nvtx_exclude;
    const char *kernel_regex; /* the retired spelling, until kp_filter_settle */
};

extern const struct kp_option_group kp_filter_group;

/* For nvprof's --kernels, which is a name or an id. Its field is a struct kp_filter_spec. */
kp_setter kp_set_kernels;

/* Checks the filters and completes the settings, with new strings from the arena. */
enum kp_status kp_filter_settle(struct kp_filter_settings *settings, struct kp_arena *arena,
                                struct kp_error *err);

/* Release *out with kp_nvtx_filter_free, whatever the result. */
enum kp_status kp_filter_compile_ranges(const struct kp_filter_settings *settings,
                                        struct kp_nvtx_filter *out, struct kp_error *err);

bool kp_filter_has_ranges(const struct kp_filter_settings *settings);
bool kp_filter_is_empty(const struct kp_filter_settings *settings);

#endif
