#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void kp_error_set(struct kp_error *err, enum kp_status status, const char *format, ...) {
    /* Formatted aside, because an argument may be the old message. */
    char message[sizeof(err->message)];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof(message), format, args);
    va_end(args);
    memcpy(err->message, message, strlen(message) + 1);
    err->status = status;
}

void kp_error_prefix(struct kp_error *err, const char *format, ...) {
    char context[sizeof(err->message) / 2];
    va_list args;
    va_start(args, format);
    vsnprintf(context, sizeof(context), format, args);
    va_end(args);
    kp_error_set(err, err->status, "%s: %s", context, err->message);
}
