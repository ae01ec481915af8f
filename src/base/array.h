/* array.h: growable arrays of any type. Zero-initialise one, and release it with kp_array_free. */
#ifndef KP_BASE_ARRAY_H
#define KP_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define KP_ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))

#define KP_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type takes none */                   \
        size_t count, capacity;                                                                    \
    }

/* Makes room for `needed` items. False when out of memory, which leaves the array as it was. */
#define kp_array_reserve(array, needed)                                                            \
    ((array)->items = kp_array_grown((array)->items, &(array)->capacity, (needed),                 \
                                     sizeof(__typeof__((array)->items[0]))),                       \
     (array)->items != NULL && (array)->capacity >= (needed))

/* Appends a value. False when out of memory. Growing moves the items. */
#define kp_array_push(array, ...)                                                                  \
    (kp_array_reserve((array), (array)->count + 1)                                                 \
         ? ((array)->items[(array)->count++] = (__VA_ARGS__), true)                                \
         : false)

#define kp_array_free(array)                                                                       \
    (free((void *)(array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

/* The macros' back end: the grown block, or `items` with *capacity unchanged on failure. */
void *kp_array_grown(void *items, size_t *capacity, size_t needed, size_t item_size);

/* Borrowed strings, such as the values of a repeated option. */
typedef KP_ARRAY(const char *) kp_strings;

#endif
