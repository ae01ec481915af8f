/* scenario.h: what the test asked the stand-in to be. Loaded once, on first use; any thread. */
#ifndef STANDIN_SCENARIO_H
#define STANDIN_SCENARIO_H

#include "core/script.h"

#include <stdatomic.h>

enum { SI_MAX_DEVICES = 16 };
#define SI_FOREVER UINT64_MAX

/* cuptiGetVersion's answers, which rise with the release. */
enum si_version {
    SI_12_6 = 24,
    SI_12_8 = 26,
    SI_12_9 = 28,
    SI_13_0 = 130001,
    SI_13_1 = 130101,
    SI_13_2 = 130200,
    SI_FUTURE = 140000,
};

struct si_chip {
    const char *name;
    int major, minor, sms, threads_per_sm, blocks_per_sm, shared_per_sm, l2_bytes;
    int clock_khz, memory_clock_khz, bus_bits;
};

struct si_device {
    const char *chip_name;
    char name[128];
    struct si_chip chip;
    uint64_t memory, used;
    unsigned uuid;
};

struct si_kernel {
    const char *like;
    const char *image; /* a path, or NULL */
    uint64_t ns;
    int registers, static_shared, local;
    unsigned cluster[3];
};

struct si_line {
    const struct si_command *command;
    atomic_ulong hits;
};

struct si_lines {
    struct si_line *items;
    size_t count;
};

struct si_scenario {
    enum si_version version;
    int driver_version;
    struct si_device devices[SI_MAX_DEVICES]; /* the visible ones, by CUDA ordinal */
    int device_count;
    struct si_lines kernels, values, samples, fails, missing, lacks, unsupported, faults, switches,
        allowed;
};

const struct si_scenario *si_scenario(void);
struct si_kernel si_kernel_describe(const char *symbol);
/* Whether any line's first argument, as a glob, matches the name. */
bool si_lines_match(const struct si_lines *lines, const char *name);
bool si_switch(const char *name);
/* Counts one occasion for the fault and says whether it strikes. Sets *n if the line has one. */
bool si_fault(const char *name, const char *symbol, uint64_t *n);
/* Counts one call and returns the code to fail it with, or 0. */
int si_injected_error(const char *function, bool from_app);
bool si_missing(const char *function);

#endif
