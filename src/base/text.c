#include "base/text.h"

#include <string.h>

enum { COMPARED_BYTES = 255 };

const char *kp_text_after(const char *text, const char *prefix) {
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool kp_text_starts(const char *text, const char *prefix) {
    return kp_text_after(text, prefix) != NULL;
}

bool kp_text_ends(const char *text, const char *suffix) {
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

size_t kp_utf8_decode(const char *text, uint32_t *code) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;
    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t value = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *code = value;
    return length;
}

bool kp_char_is_control(uint32_t code) {
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static bool same_letter(char left, char right) {
    int lower = left | 0x20;
    return left == right || (lower >= 'a' && lower <= 'z' && lower == (right | 0x20));
}

static size_t smaller(size_t left, size_t right) {
    return left < right ? left : right;
}

size_t kp_text_distance(const char *left, const char *right) {
    size_t left_length = strnlen(left, COMPARED_BYTES);
    size_t right_length = strnlen(right, COMPARED_BYTES);
    size_t rows[3][COMPARED_BYTES + 1] = {{0}};
    for (size_t j = 0; j <= right_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= left_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= right_length; j++) {
            size_t replace = above[j - 1] + (same_letter(left[i - 1], right[j - 1]) ? 0 : 1);
            row[j] = smaller(replace, smaller(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(left[i - 1], right[j - 2]) &&
                same_letter(left[i - 2], right[j - 1]))
                row[j] = smaller(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[left_length % 3][right_length];
}

void kp_nearest_offer(struct kp_nearest *nearest, const char *candidate) {
    size_t length = strnlen(nearest->typed, COMPARED_BYTES);
    size_t distance = kp_text_distance(nearest->typed, candidate);
    bool is_near = distance <= 1 + length / 4 || (length >= 3 && strstr(candidate, nearest->typed));
    if (is_near && (!nearest->best || distance < nearest->distance)) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}
