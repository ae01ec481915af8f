/* trace_osrt.h: between the collector and libkprof-osrt.so, which is preloaded for --trace=osrt.
 * That library only keeps slow calls in memory. The collector finds it by these two symbols. */
#ifndef KP_SPOOL_TRACE_OSRT_H
#define KP_SPOOL_TRACE_OSRT_H

#include <stdbool.h>
#include <stdint.h>

#define KP_OSRT_LIBRARY "libkprof-osrt.so"
#define KP_OSRT_THRESHOLD_VARIABLE "KPROF_OSRT_THRESHOLD_NS" /* without it nothing is kept */

#define KP_OSRT_RING_SLOTS (1 << 17)

struct kp_os_call {
    int64_t start_ns, end_ns;
    const char *name; /* static */
    uint32_t thread;
};

/* Takes the oldest call, or returns false. Either way it adds to *dropped the calls for which there
 * was no room. One thread at a time. */
bool kprof_osrt_take(struct kp_os_call *call, uint64_t *dropped);

/* While muted, this thread's calls are not kept. */
void kprof_osrt_mute(bool muted);

#endif
