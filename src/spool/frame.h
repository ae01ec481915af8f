/* frame.h: the bytes around a spool's records, private to its writer and reader. */
#ifndef KP_SPOOL_FRAME_H
#define KP_SPOOL_FRAME_H

#include <stddef.h>
#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "spools are written in memory's order");

#define KP_SPOOL_MAGIC "KPSPOOL\n"

struct kp_file_header {
    char magic[8];
    uint32_t version, counter_count, unused;
    uint32_t checksum; /* of what precedes it */
};

struct kp_record_header {
    uint32_t type, size, payload_checksum;
    uint32_t checksum; /* of what precedes it, so that a damaged size is never trusted */
};

static inline size_t kp_padded(size_t size) {
    return (size + 7) & ~(size_t)7;
}

uint32_t kp_crc32c(const void *bytes, size_t size);

#endif
