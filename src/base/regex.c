#include "base/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <pthread.h>
#include <stdlib.h>

enum { BACKTRACK_LIMIT = 2000000 };

struct kp_regex {
    pcre2_code *code;
    pcre2_match_context *limits;
    /* Made once, so that matching cannot fail for lack of it. */
    struct scratch {
        pthread_mutex_t lock;
        pcre2_match_data *data;
    } * scratch;
};

enum kp_status kp_regex_compile(const char *pattern, enum kp_regex_reach reach,
                                struct kp_regex **out, struct kp_error *err) {
    *out = NULL;
    struct kp_regex *regex = calloc(1, sizeof(*regex) + sizeof(struct scratch));
    if (!regex)
        return kp_fail_nomem(err);
    regex->scratch = (struct scratch *)(regex + 1);
    pthread_mutex_init(&regex->scratch->lock, NULL);
    int code = 0;
    PCRE2_SIZE offset = 0;
    uint32_t flags = reach == KP_REGEX_WHOLE ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0;
    regex->code =
        pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, flags, &code, &offset, NULL);
    regex->limits = pcre2_match_context_create(NULL);
    regex->scratch->data = pcre2_match_data_create(1, NULL);
    if (regex->code && regex->limits && regex->scratch->data) {
        pcre2_set_match_limit(regex->limits, BACKTRACK_LIMIT);
        *out = regex;
        return KP_OK;
    }
    bool is_bad_pattern = !regex->code && code != PCRE2_ERROR_HEAP_FAILED;
    kp_regex_free(regex);
    if (!is_bad_pattern)
        return kp_fail_nomem(err);
    PCRE2_UCHAR reason[160];
    pcre2_get_error_message(code, reason, sizeof(reason));
    return kp_fail(err, KP_ERR_USAGE,
                   "'%.200s' is no regular expression: %s, at character %zu; put a backslash "
                   "before a character that is meant literally",
                   pattern, (const char *)reason, (size_t)offset + 1);
}

bool kp_regex_matches(const struct kp_regex *regex, const char *text) {
    pthread_mutex_lock(&regex->scratch->lock);
    int result = pcre2_match(regex->code, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, 0,
                             regex->scratch->data, regex->limits);
    pthread_mutex_unlock(&regex->scratch->lock);
    return result >= 0;
}

void kp_regex_free(struct kp_regex *regex) {
    if (!regex)
        return;
    pcre2_code_free(regex->code);
    pcre2_match_context_free(regex->limits);
    pcre2_match_data_free(regex->scratch->data);
    pthread_mutex_destroy(&regex->scratch->lock);
    free(regex);
}
