/* fuzz.h: what the libFuzzer targets share. */
#ifndef KP_TESTS_FUZZ_H
#define KP_TESTS_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char fuzz_folder[4096];
static char fuzz_path[4200];

static inline void fuzz_remove_file(void) {
    unlink(fuzz_path);
    rmdir(fuzz_folder);
}

/* Writes the input to the only file of a private folder, `fuzz_folder`, and returns its path.
 * Give the same name each time. */
static inline const char *fuzz_file(const char *name, const uint8_t *data, size_t size) {
    if (!fuzz_folder[0]) {
        const char *parent = getenv("TMPDIR");
        snprintf(fuzz_folder, sizeof(fuzz_folder), "%s/kprof-fuzz-XXXXXX",
                 parent ? parent : "/tmp");
        if (!mkdtemp(fuzz_folder))
            abort();
        snprintf(fuzz_path, sizeof(fuzz_path), "%s/%s", fuzz_folder, name);
        atexit(fuzz_remove_file);
    }
    /* A new file, since truncating one makes some file systems wait for the disk. */
    unlink(fuzz_path);
    FILE *file = fopen(fuzz_path, "wb");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        abort();
    return fuzz_path;
}

/* The input as a string, which the caller frees. */
static inline char *fuzz_text(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    if (!text)
        abort();
    return text;
}

#endif
