/* A marked image holds a header, the hash of each metric's name, then each range's values. It is
 * whole in itself, so any process can evaluate it. A reader's copy need not be aligned. */
#include "cupti/cupti.h"

#include <stdio.h>

static const char mark[] = "kprof stand-in!";

struct header {
    char mark[sizeof(mark)];
    char chip[16];
    uint64_t metrics, capacity, ranges;
};

static struct header read_header(const uint8_t *image) {
    struct header header;
    memcpy(&header, image, sizeof(header));
    return header;
}

size_t si_image_size(size_t metrics, size_t ranges) {
    return sizeof(struct header) + metrics * (1 + ranges) * 8;
}

void si_image_initialise(uint8_t *image, const char *chip, const struct si_names *metrics,
                         size_t ranges) {
    struct header header = {.metrics = metrics->count, .capacity = ranges};
    memcpy(header.mark, mark, sizeof(mark));
    snprintf(header.chip, sizeof(header.chip), "%s", chip);
    memcpy(image, &header, sizeof(header));
    for (size_t i = 0; i < metrics->count; i++) {
        uint64_t hash = si_hash(metrics->items[i], strlen(metrics->items[i]));
        memcpy(image + sizeof(header) + i * 8, &hash, 8);
    }
}

bool si_image_marked(const uint8_t *image, size_t size) {
    return image && size >= sizeof(struct header) && memcmp(image, mark, sizeof(mark)) == 0;
}

size_t si_image_ranges(const uint8_t *image) {
    return read_header(image).ranges;
}

bool si_image_append(uint8_t *image, const double *values) {
    struct header header = read_header(image);
    if (header.ranges == header.capacity)
        return false;
    memcpy(image + si_image_size(header.metrics, header.ranges++), values, header.metrics * 8);
    memcpy(image, &header, sizeof(header));
    return true;
}

bool si_image_is_for(const uint8_t *image, size_t size, const char *chip) {
    struct header header = read_header(image);
    return strncmp(header.chip, chip, sizeof(header.chip)) == 0 && header.metrics < size &&
           header.ranges < size && si_image_size(header.metrics, header.ranges) <= size;
}

bool si_image_value(const uint8_t *image, size_t range, const char *metric, double *value) {
    struct header header = read_header(image);
    uint64_t hash = si_hash(metric, strlen(metric));
    for (size_t i = 0; i < header.metrics; i++) {
        if (memcmp(image + sizeof(header) + i * 8, &hash, 8) == 0) {
            memcpy(value, image + si_image_size(header.metrics, range) + i * 8, 8);
            return true;
        }
    }
    return false;
}
