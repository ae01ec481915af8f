#include "base/embedded.h"

#include <string.h>

const struct kp_embedded *kp_embedded_find(const char *path) {
    for (const struct kp_embedded *file = kp_embedded_files; file->path; file++)
        if (strcmp(file->path, path) == 0)
            return file;
    return NULL;
}
