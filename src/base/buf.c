#include "base/buf.h"

#include "base/array.h"

#include <stdio.h>
#include <string.h>

static bool make_room(struct kp_buf *buf, size_t extra) {
    if (buf->failed)
        return false;
    size_t needed = buf->length + extra + 1;
    buf->data = kp_array_grown(buf->data, &buf->capacity, needed < 64 ? 64 : needed, 1);
    buf->failed = !buf->data || buf->capacity < needed;
    return !buf->failed;
}

void kp_buf_add(struct kp_buf *buf, const void *bytes, size_t length) {
    if (!make_room(buf, length))
        return;
    if (length)
        memcpy(buf->data + buf->length, bytes, length);
    buf->length += length;
    buf->data[buf->length] = '\0';
}

void kp_buf_puts(struct kp_buf *buf, const char *text) {
    kp_buf_add(buf, text, strlen(text));
}

void kp_buf_putc(struct kp_buf *buf, char character) {
    kp_buf_add(buf, &character, 1);
}

void kp_buf_vprintf(struct kp_buf *buf, const char *format, va_list args) {
    va_list measuring;
    va_copy(measuring, args);
    int length = vsnprintf(NULL, 0, format, measuring);
    va_end(measuring);
    if (length < 0) {
        buf->failed = true;
    } else if (make_room(buf, (size_t)length)) {
        vsnprintf(buf->data + buf->length, (size_t)length + 1, format, args);
        buf->length += (size_t)length;
    }
}

void kp_buf_printf(struct kp_buf *buf, const char *format, ...) {
    va_list args;
    va_start(args, format);
    kp_buf_vprintf(buf, format, args);
    va_end(args);
}

const char *kp_buf_text(const struct kp_buf *buf) {
    return buf->data ? buf->data : "";
}

char *kp_buf_take(struct kp_buf *buf) {
    kp_buf_add(buf, "", 0);
    char *text = NULL;
    if (!buf->failed) {
        text = buf->data;
        buf->data = NULL;
    }
    kp_buf_free(buf);
    return text;
}

void kp_buf_truncate(struct kp_buf *buf, size_t length) {
    if (length < buf->length) {
        buf->length = length;
        buf->data[length] = '\0';
    }
}

void kp_buf_free(struct kp_buf *buf) {
    free(buf->data);
    *buf = (struct kp_buf){0};
}
