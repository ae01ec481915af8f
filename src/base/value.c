#include "base/value.h"

#include <string.h>

static const struct {
    const char *name, *text;
} reasons[KP_MISSING_COUNT] = {
    [KP_MISSING_NOT_COLLECTED] = {"not-collected", "not collected"},
    [KP_PRESENT] = {"present", "present"},
    [KP_MISSING_UNKNOWN_NAME] = {"unknown-name", "no metric has this name"},
    [KP_MISSING_NOT_ON_CHIP] = {"not-on-chip", "this chip has no such counter"},
    [KP_MISSING_DENIED] = {"denied", "access to the counters was denied"},
    [KP_MISSING_BUSY] = {"busy", "another tool held the counters"},
    [KP_MISSING_UNSUPPORTED] = {"unsupported", "this machine gives no counters"},
    [KP_MISSING_NOT_REPLAYED] = {"not-replayed", "the launch was timed, not replayed"},
    [KP_MISSING_DEVICE_LEVEL] = {"device-level",
                                 "it counts the whole device, and needs its own run"},
    [KP_MISSING_SEVERAL_PASSES] = {"several-passes",
                                   "it needs several passes, and so kernel replay"},
    [KP_MISSING_PASS_FAILED] = {"pass-failed", "its pass gave no value"},
    [KP_MISSING_ZERO_DIVISOR] = {"zero-divisor", "its divisor was zero"},
    [KP_MISSING_IN_SOURCE] = {"missing-in-source", "the imported file has no value"},
};

const char *kp_missing_name(enum kp_missing reason) {
    return reasons[reason].name;
}

const char *kp_missing_text(enum kp_missing reason) {
    return reasons[reason].text;
}

enum kp_missing kp_missing_from_name(const char *name) {
    for (enum kp_missing reason = 0; reason < KP_MISSING_COUNT; reason++)
        if (strcmp(reasons[reason].name, name) == 0)
            return reason;
    return KP_MISSING_NOT_COLLECTED;
}
