/* value.h: one measured or derived value, or the reason why there is none. */
#ifndef KP_BASE_VALUE_H
#define KP_BASE_VALUE_H

#include <math.h>
#include <stdbool.h>

/* The one metric that a timed launch has too, with no counters. */
#define KP_DURATION_METRIC "gpu__time_duration.sum"

/* Reports store these by name, so the order may change. */
enum kp_missing {
    KP_MISSING_NOT_COLLECTED = 0, /* zero, so that cleared memory reads as missing, never as 0 */
    KP_PRESENT,
    KP_MISSING_UNKNOWN_NAME,
    KP_MISSING_NOT_ON_CHIP,
    KP_MISSING_DENIED,
    KP_MISSING_BUSY,
    KP_MISSING_UNSUPPORTED,    /* this machine gives no counters, for another reason */
    KP_MISSING_NOT_REPLAYED,   /* the launch was only timed */
    KP_MISSING_DEVICE_LEVEL,   /* asked for beside a kernel's own counters */
    KP_MISSING_SEVERAL_PASSES, /* under application replay */
    KP_MISSING_PASS_FAILED,
    KP_MISSING_ZERO_DIVISOR,
    KP_MISSING_IN_SOURCE, /* the imported file said n/a */
    KP_MISSING_COUNT,
};

struct kp_value {
    double number;    /* in base units; meaningful only when present and `text` is NULL */
    const char *text; /* for the few values that are words; borrowed */
    enum kp_missing missing;
};

static inline struct kp_value kp_value_missing(enum kp_missing reason) {
    return (struct kp_value){.number = NAN, .missing = reason};
}

static inline struct kp_value kp_value_of(double number) {
    return isfinite(number) ? (struct kp_value){.number = number, .missing = KP_PRESENT}
                            : kp_value_missing(KP_MISSING_PASS_FAILED);
}

static inline bool kp_value_is_number(struct kp_value value) {
    return value.missing == KP_PRESENT && !value.text;
}

/* The stable name, as in reports and JSON: "not-on-chip". */
const char *kp_missing_name(enum kp_missing reason);
/* The reason in words: "this chip has no such counter". */
const char *kp_missing_text(enum kp_missing reason);
/* An unknown name reads as not collected. */
enum kp_missing kp_missing_from_name(const char *name);

#endif
