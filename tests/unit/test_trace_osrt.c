/* libkprof-osrt.so must be invisible to the program: results, errno and cancellation. */
#include "check.h"

#include "spool/trace_osrt.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Opened privately, so that only the calls made through `timed` pass through it. */
static struct {
    __typeof__(read) *read;
    __typeof__(ioctl) *ioctl;
    __typeof__(pthread_mutex_lock) *lock;
    __typeof__(kprof_osrt_take) *take;
    __typeof__(kprof_osrt_mute) *mute;
} timed;

static void find(void *library, const char *name, void *function) {
    void *found = dlsym(library, name);
    KP_CHECK(found, "%s is not exported", name);
    memcpy(function, (void *)&found, sizeof(found));
}

static int load(void **state) {
    (void)state;
    char path[PATH_MAX];
    const char *build = getenv("KPROF_BUILD");
    snprintf(path, sizeof(path), "%s/lib/kprof/" KP_OSRT_LIBRARY, build ? build : "build");
    setenv(KP_OSRT_THRESHOLD_VARIABLE, "0", 1);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    KP_CHECK(library, "%s", dlerror());
    find(library, "read", (void *)&timed.read);
    find(library, "ioctl", (void *)&timed.ioctl);
    find(library, "pthread_mutex_lock", (void *)&timed.lock);
    find(library, "kprof_osrt_take", (void *)&timed.take);
    find(library, "kprof_osrt_mute", (void *)&timed.mute);
    return 0;
}

static uint64_t take_all(uint64_t *dropped) {
    uint64_t count = 0;
    for (struct kp_os_call call; timed.take(&call, dropped);)
        count++;
    return count;
}

static void test_results_and_errno_pass_through(void **state) {
    (void)state;
    int ends[2];
    int waiting = 0;
    char byte = 0;
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], "xy", 2), 2);
    errno = EDOM;
    assert_int_equal(timed.ioctl(ends[0], FIONREAD, &waiting), 0);
    assert_int_equal(timed.read(ends[0], &byte, 1), 1);
    assert_int_equal(errno, EDOM);
    assert_true(waiting == 2 && byte == 'x');
    close(ends[0]);
    close(ends[1]);
    assert_int_equal(timed.read(ends[0], &byte, 1), -1);
    assert_int_equal(errno, EBADF);
    uint64_t dropped = 0;
    struct kp_os_call call;
    assert_true(timed.take(&call, &dropped));
    kp_check_text("first", call.name, "ioctl");
    assert_int_equal(call.thread, gettid());
    assert_int_equal(take_all(&dropped), 2);
}

static void test_a_mutex_keeps_its_errors(void **state) {
    (void)state;
    pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    uint64_t dropped = 0;
    assert_int_equal(timed.lock(&mutex), 0);
    assert_int_equal(take_all(&dropped), 0);
    assert_int_equal(timed.lock(&mutex), EDEADLK);
    assert_int_equal(take_all(&dropped), 1);
}

static void *read_for_ever(void *file) {
    char byte;
    timed.read(*(int *)file, &byte, 1);
    return NULL;
}

static void test_a_blocked_thread_can_be_cancelled(void **state) {
    (void)state;
    int ends[2];
    pthread_t thread;
    void *result = NULL;
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(pthread_create(&thread, NULL, read_for_ever, ends), 0);
    assert_int_equal(pthread_cancel(thread), 0);
    assert_int_equal(pthread_join(thread, &result), 0);
    assert_ptr_equal(result, PTHREAD_CANCELED);
    close(ends[0]);
    close(ends[1]);
}

static void test_a_full_ring_counts_and_a_child_starts_empty(void **state) {
    (void)state;
    char byte;
    uint64_t dropped = 0;
    for (int i = 0; i < KP_OSRT_RING_SLOTS + 5; i++)
        timed.read(-1, &byte, 1);
    timed.mute(true);
    timed.read(-1, &byte, 1);
    timed.mute(false);
    pid_t child = fork();
    if (child == 0)
        _exit(take_all(&dropped) || dropped);
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_int_equal(take_all(&dropped), KP_OSRT_RING_SLOTS);
    assert_int_equal(dropped, 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_results_and_errno_pass_through),
        cmocka_unit_test(test_a_mutex_keeps_its_errors),
        cmocka_unit_test(test_a_blocked_thread_can_be_cancelled),
        cmocka_unit_test(test_a_full_ring_counts_and_a_child_starts_empty),
    };
    return cmocka_run_group_tests(tests, load, NULL);
}
