/* error.h: the status that every fallible function returns, and the message that goes with it. */
#ifndef KP_BASE_ERROR_H
#define KP_BASE_ERROR_H

enum kp_status {
    KP_OK = 0,
    KP_ERR_USAGE,       /* the command line or an argument is wrong */
    KP_ERR_INPUT,       /* a file's content is wrong, or beyond a limit */
    KP_ERR_IO,          /* the system refused a read, a write or a process */
    KP_ERR_MEMORY,      /* an allocation failed */
    KP_ERR_CUDA,        /* the driver or CUPTI is absent, or refused */
    KP_ERR_UNSUPPORTED, /* a valid request that kprof cannot honour */
};

/* What failed, why, and what to try. It lives on the caller's stack and needs no clean-up. */
struct kp_error {
    enum kp_status status;
    char message[2048];
};

#define KP_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

void kp_error_set(struct kp_error *err, enum kp_status status, const char *format, ...)
    KP_PRINTF(3, 4);

/* Puts "CONTEXT: " before the message, for a caller that knows the file or line. */
void kp_error_prefix(struct kp_error *err, const char *format, ...) KP_PRINTF(2, 3);

/* Fills err and yields status. A macro, so that static analysis sees which status comes back. */
#define kp_fail(err, status, ...)                                                                  \
    (kp_error_set((err), (status), __VA_ARGS__), (enum kp_status)(status))

#define kp_fail_nomem(err)                                                                         \
    kp_fail((err), KP_ERR_MEMORY, "out of memory; free some, or select fewer launches")

/* Returns a failed call's status. Only for functions that hold nothing to release. */
#define KP_TRY(call)                                                                               \
    do {                                                                                           \
        enum kp_status kp_tried = (call);                                                          \
        if (kp_tried != KP_OK)                                                                     \
            return kp_tried;                                                                       \
    } while (0)

#endif
