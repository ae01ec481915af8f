/* CUPTI opens libnvperf_host with RTLD_DEEPBIND, at which a sanitizer ends the process. Linked into
 * a sanitized program, this comes before the sanitizer's dlopen and takes the flag away. */
#include <dlfcn.h>

void *__interceptor_dlopen(const char *file, int mode);

__attribute__((visibility("default"))) void *dlopen(const char *file, int mode) {
    return __interceptor_dlopen(file, mode & ~RTLD_DEEPBIND);
}
