#include "spool/counts.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(ATOMIC_LONG_LOCK_FREE == 2, "only lock-free atomics work between processes");

static int open_counts(const char *folder, int flags) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof(path), "%s/counts", folder) >= (int)sizeof(path)) {
        errno = ENAMETOOLONG;
        return -1;
    }
    return open(path, flags | O_RDWR | O_CLOEXEC | O_NOFOLLOW, 0600);
}

static enum kp_status finish(const char *folder, int fd, int cause, struct kp_error *err) {
    if (fd >= 0)
        close(fd);
    if (cause == 0)
        return KP_OK;
    return kp_fail(err, KP_ERR_IO, "cannot use '%s/counts': %s; free some space, or set TMPDIR",
                   folder, strerror(cause));
}

enum kp_status kp_counts_create(const char *folder, struct kp_error *err) {
    int fd = open_counts(folder, O_CREAT | O_EXCL);
    /* No holes: a store to one on a full disk raises SIGBUS. */
    int cause = fd < 0 ? errno : posix_fallocate(fd, 0, sizeof(struct kp_counts));
    return finish(folder, fd, cause, err);
}

enum kp_status kp_counts_open(const char *folder, struct kp_counts **out, struct kp_error *err) {
    *out = NULL;
    int fd = open_counts(folder, 0);
    struct stat file;
    if (fd < 0 || fstat(fd, &file) != 0)
        return finish(folder, fd, errno, err);
    if (file.st_size != sizeof(struct kp_counts))
        return finish(folder, fd, EINVAL, err);
    void *mapping = mmap(NULL, sizeof(**out), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mapping == MAP_FAILED)
        return finish(folder, fd, errno, err);
    *out = mapping;
    return finish(folder, fd, 0, err);
}

_Atomic uint64_t *kp_counts_keyed(struct kp_counts *counts, uint64_t key) {
    enum { MAX_PROBES = 256 };
    key += key == 0; /* 0 marks a free entry */
    for (uint64_t probe = 0; probe < MAX_PROBES; probe++) {
        struct kp_keyed_count *entry = &counts->keyed[(key + probe) % KP_COUNTS_KEYS];
        uint64_t held = atomic_load(&entry->key);
        if (held == 0 && atomic_compare_exchange_strong(&entry->key, &held, key))
            held = key;
        if (held == key)
            return &entry->count;
    }
    return NULL;
}

void kp_counts_close(struct kp_counts *counts) {
    if (counts)
        munmap(counts, sizeof(*counts));
}
