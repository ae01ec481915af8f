/* What a sanitized program needs in order to load CUPTI and the collector. */
#include <dlfcn.h>

#define EXPORTED __attribute__((visibility("default")))

void *__interceptor_dlopen(const char *file, int mode);

/* CUPTI opens libnvperf_host with RTLD_DEEPBIND, at which a sanitizer ends the process. */
EXPORTED void *dlopen(const char *file, int mode) {
    return __interceptor_dlopen(file, mode & ~RTLD_DEEPBIND);
}

/* The leak checker guesses where a loaded library's thread-local data lies, and crashes at exit
 * whenever an address makes it guess wrong. Without the guess it still sees that data. */
EXPORTED const char *__asan_default_options(void) {
    return "intercept_tls_get_addr=0";
}
