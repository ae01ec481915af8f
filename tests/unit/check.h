/* check.h: CMocka, and checks that name the failing row of a table of cases. */
#ifndef KP_TESTS_CHECK_H
#define KP_TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"

/* fail_msg never returns, but is not declared so; abort tells the static analyser. */
#define KP_CHECK(condition, ...)                                                                   \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            print_error(__VA_ARGS__);                                                              \
            print_error("\n");                                                                     \
            fail();                                                                                \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define KP_CHECK_OK(call, err) KP_CHECK((call) == KP_OK, "%s: %s", #call, (err)->message)

static inline void kp_check_text(const char *row, const char *got, const char *want) {
    KP_CHECK(got && strcmp(got, want) == 0, "%s: got '%s', want '%s'", row, got ? got : "NULL",
             want);
}

static inline void kp_check_holds(const char *row, const char *got, const char *part) {
    KP_CHECK(got && strstr(got, part), "%s: '%s' lacks '%s'", row, got ? got : "NULL", part);
}

static inline void kp_check_near(const char *row, double got, double want) {
    KP_CHECK(fabs(got - want) <= 1e-9 * fabs(want), "%s: got %.17g, want %.17g", row, got, want);
}

#endif
