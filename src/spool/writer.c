/* The writer lives in someone else's process, so it trusts neither its descriptor nor its limits.
 */
#include "spool/frame.h"
#include "spool/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

struct kp_spool_writer {
    pthread_mutex_t lock; /* over `fd` and `end` */
    int fd;
    uint64_t end;
    struct stat identity;
    char *path;
    void *mapping; /* the header and the counters, or NULL */
    size_t mapping_size;
};

/* A program that has closed its standard streams must not find the spool in their place. */
static int open_above_standard_streams(const char *path, int flags) {
    int fd = open(path, flags | O_RDWR | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

static bool holds_own_file(const struct kp_spool_writer *writer) {
    struct stat now;
    return fstat(writer->fd, &now) == 0 && now.st_dev == writer->identity.st_dev &&
           now.st_ino == writer->identity.st_ino;
}

/* Growing a file beyond the limit would end the program with SIGXFSZ. */
static bool exceeds_size_limit(uint64_t size) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur;
}

/* Returns 0, or an errno. */
static int write_parts(struct kp_spool_writer *writer, struct iovec *parts, int count) {
    uint64_t end = writer->end;
    for (int i = 0; i < count; i++)
        end += parts[i].iov_len;
    if (exceeds_size_limit(end))
        return EFBIG;
    /* Some programs close every descriptor, and the number may now be one of their files. */
    if (!holds_own_file(writer) && (writer->fd = open_above_standard_streams(writer->path, 0)) < 0)
        return errno;

    for (uint64_t at = writer->end; at < end;) {
        ssize_t written = pwritev(writer->fd, parts, count, (off_t)at);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0) {
            int cause = written < 0 ? errno : EIO;
            return ftruncate(writer->fd, (off_t)writer->end) == 0 ? cause : errno;
        }
        at += (uint64_t)written;
        size_t done = (size_t)written;
        for (; count > 1 && done >= parts->iov_len; parts++, count--)
            done -= parts->iov_len;
        parts->iov_base = (char *)parts->iov_base + done;
        parts->iov_len -= done;
    }
    writer->end = end;
    return 0;
}

static enum kp_status fail_to_write(const char *path, int cause, struct kp_error *err) {
    kp_error_set(err, KP_ERR_IO, "cannot write '%s': %s; free some space, or set TMPDIR", path,
                 strerror(cause));
    errno = cause;
    return KP_ERR_IO;
}

/* The counters' blocks are allocated now: a store to a hole on a full disk raises SIGBUS. */
static int map_counters(struct kp_spool_writer *writer, uint32_t count) {
    size_t size = sizeof(struct kp_file_header) + count * sizeof(uint64_t);
    int cause = exceeds_size_limit(size) ? EFBIG : posix_fallocate(writer->fd, 0, (off_t)size);
    if (cause != 0)
        return cause;
    void *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, writer->fd, 0);
    if (mapping == MAP_FAILED)
        return errno;
    writer->mapping = mapping;
    writer->end = writer->mapping_size = size;
    return 0;
}

static int start_file(struct kp_spool_writer *writer, uint32_t counter_count) {
    struct kp_file_header header = {.version = KP_SPOOL_VERSION, .counter_count = counter_count};
    memcpy(header.magic, KP_SPOOL_MAGIC, sizeof(header.magic));
    header.checksum = kp_crc32c(&header, offsetof(struct kp_file_header, checksum));
    if (fstat(writer->fd, &writer->identity) != 0)
        return errno;
    int cause = write_parts(writer, &(struct iovec){&header, sizeof(header)}, 1);
    return cause == 0 && counter_count > 0 ? map_counters(writer, counter_count) : cause;
}

enum kp_status kp_spool_writer_create(const char *path, uint32_t counter_count,
                                      struct kp_spool_writer **out, struct kp_error *err) {
    *out = NULL;
    if (counter_count > KP_SPOOL_MAX_COUNTERS)
        return fail_to_write(path, EINVAL, err);
    struct kp_spool_writer *writer = calloc(1, sizeof(*writer));
    char *own_path = strdup(path);
    if (!writer || !own_path) {
        free(writer);
        free(own_path);
        return kp_fail_nomem(err);
    }
    pthread_mutex_init(&writer->lock, NULL);
    writer->path = own_path;
    writer->fd = open_above_standard_streams(path, O_CREAT | O_EXCL);
    int cause = writer->fd < 0 ? errno : start_file(writer, counter_count);
    if (cause != 0) {
        if (writer->fd >= 0)
            unlink(path);
        kp_spool_writer_close(writer);
        return fail_to_write(path, cause, err);
    }
    *out = writer;
    return KP_OK;
}

enum kp_status kp_spool_writer_append(struct kp_spool_writer *writer, uint32_t type,
                                      const void *payload, size_t size, struct kp_error *err) {
    if (size > KP_SPOOL_MAX_PAYLOAD)
        return fail_to_write(writer->path, EMSGSIZE, err);
    struct kp_record_header header = {
        .type = type, .size = (uint32_t)size, .payload_checksum = kp_crc32c(payload, size)};
    header.checksum = kp_crc32c(&header, offsetof(struct kp_record_header, checksum));
    uint64_t padding = 0;
    struct iovec parts[] = {
        {&header, sizeof(header)}, {(void *)payload, size}, {&padding, kp_padded(size) - size}};

    pthread_mutex_lock(&writer->lock);
    int cause = write_parts(writer, parts, 3);
    pthread_mutex_unlock(&writer->lock);
    return cause == 0 ? KP_OK : fail_to_write(writer->path, cause, err);
}

_Atomic uint64_t *kp_spool_writer_counters(const struct kp_spool_writer *writer) {
    if (!writer->mapping)
        return NULL;
    return (_Atomic uint64_t *)((char *)writer->mapping + sizeof(struct kp_file_header));
}

void kp_spool_writer_close(struct kp_spool_writer *writer) {
    if (!writer)
        return;
    if (writer->mapping)
        munmap(writer->mapping, writer->mapping_size);
    if (holds_own_file(writer))
        close(writer->fd);
    pthread_mutex_destroy(&writer->lock);
    free(writer->path);
    free(writer);
}
