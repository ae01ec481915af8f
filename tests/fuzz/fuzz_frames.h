/* fuzz_frames.h: a fuzzer cannot guess a checksum, so its bytes are also given valid frames. */
#ifndef KP_TESTS_FUZZ_FRAMES_H
#define KP_TESTS_FUZZ_FRAMES_H

#include "fuzz.h"

#include "spool/spool.h"

/* Replaces the file with a spool. Each record is a byte of type, two of size, and its payload. */
static inline void fuzz_frame(const char *path, const uint8_t *data, size_t size) {
    struct kp_spool_writer *writer;
    struct kp_error err;
    unlink(path);
    if (kp_spool_writer_create(path, 0, &writer, &err) != KP_OK)
        abort();
    while (size >= 3) {
        size_t length = (size_t)data[1] | (size_t)data[2] << 8;
        length = length < size - 3 ? length : size - 3;
        if (kp_spool_writer_append(writer, data[0], data + 3, length, &err) != KP_OK)
            abort();
        data += 3 + length;
        size -= 3 + length;
    }
    kp_spool_writer_close(writer);
}

/* Reads every byte, so that the sanitizer sees a text that runs off its payload. */
static inline void fuzz_touch(const char *text) {
    volatile size_t length = strlen(text);
    (void)length;
}

#endif
