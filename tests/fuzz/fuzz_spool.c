#include "fuzz_frames.h"

#include "spool/frame.h"
#include "spool/records.h"

static void touch(const struct kp_record *record) {
    if (record->type == KP_RECORD_CONFIG) {
        for (size_t i = 0; i < record->config.metrics.count; i++)
            fuzz_touch(record->config.metrics.items[i]);
        for (size_t i = 0; i < record->config.absent_names.count; i++)
            fuzz_touch(record->config.absent_notes.items[i]);
    } else if (record->type == KP_RECORD_LAUNCH) {
        fuzz_touch(record->launch.kernel);
        fuzz_touch(record->launch.skipped);
        kp_crc32c(record->launch.image.data, record->launch.image.size);
    } else if (record->type == KP_RECORD_TALLY) {
        fuzz_touch(record->tally.reason);
    }
}

static struct kp_spool_loss read_all(const char *path) {
    struct kp_spool_reader *reader;
    struct kp_spool_record raw;
    struct kp_arena arena = {0};
    struct kp_error err;
    if (kp_spool_reader_open(path, &reader, &err) != KP_OK)
        abort();
    while (kp_spool_reader_next(reader, &raw, &err) == KP_OK && raw.payload) {
        struct kp_record record;
        if (kp_record_decode(&raw, &arena, &record, &err) == KP_OK)
            touch(&record);
        kp_spool_reader_counter(reader, raw.type);
    }
    struct kp_spool_loss loss = kp_spool_reader_loss(reader);
    kp_arena_free(&arena);
    kp_spool_reader_close(reader);
    return loss;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = fuzz_file("1.spool", data, size);
    read_all(path);
    fuzz_frame(path, data, size);
    struct kp_spool_loss loss = read_all(path);
    if (loss.damaged || loss.torn)
        abort();
    return 0;
}
