#include "base/array.h"

#include <stdint.h>

void *kp_array_grown(void *items, size_t *capacity, size_t needed, size_t item_size) {
    if (items && needed <= *capacity)
        return items;
    if (needed > SIZE_MAX / 2 / item_size)
        return items;
    size_t grown = *capacity < 4 ? 8 : *capacity * 2;
    if (grown < needed)
        grown = needed;
    void *moved = realloc(items, grown * item_size);
    if (!moved)
        return items;
    *capacity = grown;
    return moved;
}
