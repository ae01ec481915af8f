/* Preloaded into kprof, this fails one allocation or write, and counts the blocks left at exit.
 *
 *   FAULT_KIND    "memory" or "write"
 *   FAULT_MODULE  only calls made under code from a file whose path holds this
 *   FAULT_LOG     gets a line "site HASH" for each distinct call path, if FAULT_SITE is unset;
 *                 "fired" when the fault happens; and "live COUNT" at exit
 *   FAULT_SITE    fail the first call with this path
 *   FAULT_STICKY  and every call after it
 *   FAULT_DEPTH   how many frames make a path
 *
 * A path names a call better than a count does, since threads and polling change the count. */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);
void __libc_freeres(void);

enum { DEEPEST = 24, SITE_SLOTS = 1 << 16 };
enum kind { MEMORY, WRITE };

static struct {
    bool ready, sticky;
    enum kind kind;
    int depth, log;
    const char *module;
    uint64_t site;
    pid_t process;
} plan;

static atomic_bool fired;
static atomic_long live_blocks;
static _Atomic uint64_t seen[SITE_SLOTS];
static _Thread_local bool inside __attribute__((tls_model("initial-exec")));

static void note(const char *word, unsigned long long number) {
    char line[64];
    int length = snprintf(line, sizeof(line), "%s %llu\n", word, number);
    syscall(SYS_write, plan.log, line, (size_t)length);
}

__attribute__((constructor)) static void start(void) {
    const char *log = getenv("FAULT_LOG");
    const char *kind = getenv("FAULT_KIND");
    const char *site = getenv("FAULT_SITE");
    const char *depth = getenv("FAULT_DEPTH");
    plan.module = getenv("FAULT_MODULE");
    if (!log || !kind || !depth || !plan.module)
        return;
    void *frame;
    backtrace(&frame, 1); /* Its first call loads a library. */
    plan.log = open(log, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    plan.kind = strcmp(kind, "write") == 0 ? WRITE : MEMORY;
    plan.site = site ? strtoull(site, NULL, 10) : 0;
    plan.sticky = getenv("FAULT_STICKY") != NULL;
    plan.depth = (int)strtol(depth, NULL, 10);
    plan.process = getpid();
    plan.ready = true;
}

__attribute__((destructor)) static void finish(void) {
    if (plan.ready && getpid() == plan.process && strstr(program_invocation_name, plan.module)) {
        plan.ready = false;
        __libc_freeres();
        note("live", (unsigned long long)atomic_load(&live_blocks));
    }
}

/* The module's innermost frames, hashed; 0 if the call comes from elsewhere. The C library may
 * stand between, as with strdup, but CUPTI may not: its own allocations are not ours to fail. */
static uint64_t call_path(void) {
    void *frames[DEEPEST];
    int count = backtrace(frames, plan.depth + 10 < DEEPEST ? plan.depth + 10 : DEEPEST);
    uint64_t hash = 0;
    for (int i = 0, used = 0; i < count && used < plan.depth; i++) {
        struct dl_find_object object;
        if (_dl_find_object(frames[i], &object) != 0)
            break;
        const char *name = object.dlfo_link_map->l_name;
        if (strstr(*name ? name : program_invocation_name, plan.module)) {
            uint64_t offset = (uint64_t)((char *)frames[i] - (char *)object.dlfo_map_start);
            hash = (hash ^ offset) * 1099511628211U;
            used++;
        } else if (!strstr(name, "libc.so") && !strstr(name, "libkprof-faults")) {
            break;
        }
    }
    return hash;
}

static void note_if_new(uint64_t path) {
    for (size_t at = path % SITE_SLOTS;; at = (at + 1) % SITE_SLOTS) {
        uint64_t held = 0;
        if (atomic_compare_exchange_strong(&seen[at], &held, path))
            note("site", path);
        if (held == 0 || held == path)
            return;
    }
}

static bool should_fail(enum kind kind) {
    if (!plan.ready || kind != plan.kind || inside || (fired && !plan.sticky))
        return false;
    inside = true;
    uint64_t path = call_path();
    bool fails = path && plan.site && (fired || path == plan.site);
    if (path && !plan.site)
        note_if_new(path);
    if (fails && !atomic_exchange(&fired, true))
        note("fired", 1);
    inside = false;
    if (fails)
        errno = kind == MEMORY ? ENOMEM : ENOSPC;
    return fails;
}

static void *counted(void *block) {
    live_blocks += block != NULL;
    return block;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved */

void *malloc(size_t size) {
    return should_fail(MEMORY) ? NULL : counted(__libc_malloc(size));
}

void *calloc(size_t count, size_t size) {
    return should_fail(MEMORY) ? NULL : counted(__libc_calloc(count, size));
}

void *realloc(void *block, size_t size) {
    if (!block)
        return malloc(size);
    return should_fail(MEMORY) ? NULL : __libc_realloc(block, size);
}

void free(void *block) {
    live_blocks -= block != NULL;
    __libc_free(block);
}

ssize_t write(int file, const void *bytes, size_t size) {
    return should_fail(WRITE) ? -1 : syscall(SYS_write, file, bytes, size);
}

ssize_t pwrite64(int file, const void *bytes, size_t size, off64_t offset) {
    return should_fail(WRITE) ? -1 : syscall(SYS_pwrite64, file, bytes, size, offset);
}

ssize_t pwritev(int file, const struct iovec *parts, int count, off_t offset) {
    return should_fail(WRITE) ? -1 : syscall(SYS_pwritev, file, parts, count, offset, 0);
}

int posix_fallocate(int file, off_t offset, off_t size) {
    return should_fail(WRITE) ? ENOSPC : posix_fallocate64(file, offset, size);
}

int link(const char *from, const char *to) {
    return should_fail(WRITE) ? -1 : linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

int fsync(int file) {
    return should_fail(WRITE) ? -1 : (int)syscall(SYS_fsync, file);
}

int fdatasync(int file) {
    return should_fail(WRITE) ? -1 : (int)syscall(SYS_fdatasync, file);
}

int rename(const char *from, const char *to) {
    return should_fail(WRITE) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
