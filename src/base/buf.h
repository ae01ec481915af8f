/* buf.h: a growing string or byte buffer. Zero-initialise one. A failed append sets `failed` and
 * later appends do nothing, so a caller checks once, at the end. */
#ifndef KP_BASE_BUF_H
#define KP_BASE_BUF_H

#include "base/error.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

struct kp_buf {
    char *data; /* NULL until the first append; then always NUL-terminated */
    size_t length, capacity;
    bool failed;
};

void kp_buf_add(struct kp_buf *buf, const void *bytes, size_t length);
void kp_buf_puts(struct kp_buf *buf, const char *text);
void kp_buf_putc(struct kp_buf *buf, char character);
void kp_buf_printf(struct kp_buf *buf, const char *format, ...) KP_PRINTF(2, 3);
void kp_buf_vprintf(struct kp_buf *buf, const char *format, va_list args) KP_PRINTF(2, 0);

/* Borrowed until the next append. Never NULL. */
const char *kp_buf_text(const struct kp_buf *buf);
/* Hands the string to the caller to free, and empties buf. NULL if an append failed. */
char *kp_buf_take(struct kp_buf *buf);
/* Cuts the content to `length` bytes. It keeps the memory, and `failed`. */
void kp_buf_truncate(struct kp_buf *buf, size_t length);
void kp_buf_free(struct kp_buf *buf);

#endif
