/* text.h: string tests, UTF-8, and "did you mean". None of it depends on the locale. */
#ifndef KP_BASE_TEXT_H
#define KP_BASE_TEXT_H

#include "base/buf.h"

#include <stdint.h>

bool kp_text_starts(const char *text, const char *prefix);
bool kp_text_ends(const char *text, const char *suffix);
/* What follows the prefix, or NULL if text does not start with it. */
const char *kp_text_after(const char *text, const char *prefix);

static inline const char *kp_text_or(const char *text, const char *fallback) {
    return text && *text ? text : fallback;
}

/* "s" unless count is 1. */
static inline const char *kp_plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

/* Reads the character at text. Returns its length in bytes, or 0 if the bytes are no UTF-8. */
size_t kp_utf8_decode(const char *text, uint32_t *code);

/* Controls, line separators and direction overrides: whatever acts on a display. */
bool kp_char_is_control(uint32_t code);

/* Finds the candidate nearest to a mistyped word. Set `typed`, zero the rest, offer each one. */
struct kp_nearest {
    const char *typed;
    const char *best; /* borrowed; NULL while no candidate is near enough to suggest */
    size_t distance;
};

void kp_nearest_offer(struct kp_nearest *nearest, const char *candidate);

/* Edits, swaps included and case ignored, between the first 255 bytes of each. */
size_t kp_text_distance(const char *left, const char *right);

#endif
