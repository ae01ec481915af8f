/* The commands for loops, threads, processes, signals and waiting. */
#include "app/app.h"
#include "core/control.h"

#include <dirent.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MS = 1000000 };

struct child_thread {
    pthread_t id;
    struct app_thread state;
    const struct si_command *body;
    struct child_thread *next;
};

static _Thread_local struct child_thread *children;

static uint64_t now_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static struct timespec from_ns(uint64_t ns) {
    return (struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
}

/* A raw system call, so that only `sleep` and `block` show in a trace of OS calls. */
static void doze(uint64_t ns) {
    struct timespec time = from_ns(ns);
    syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &time, NULL);
}

/* Or gone. */
static bool is_asleep(pid_t thread) {
    char path[64], text[512] = "";
    snprintf(path, sizeof(path), "/proc/self/task/%d/stat", thread);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return true;
    long length = syscall(SYS_read, file, text, sizeof(text) - 1);
    close(file);
    return length <= 0 || strstr(text, ") S ");
}

static void run_repeat(const struct si_command *command) {
    unsigned long outer = app.index;
    uint64_t count = si_number(si_word(command, 1));
    for (uint64_t i = 0; i < count; i++) {
        app.index = i;
        app_run(command->body);
    }
    app.index = outer;
}

static void *thread_main(void *argument) {
    const struct child_thread *self = argument;
    app = self->state;
    app_cuda_adopt();
    app_run(self->body);
    return NULL;
}

static void run_thread(const struct si_command *command) {
    struct child_thread *child = si_alloc(sizeof(*child));
    *child = (struct child_thread){.state = app, .body = command->body, .next = children};
    child->state.capture = NULL;
    children = child;
    if (pthread_create(&child->id, NULL, thread_main, child) != 0)
        si_die("cannot start a thread");
}

static void run_join(const struct si_command *command) {
    (void)command;
    while (children) {
        struct child_thread *child = children;
        pthread_join(child->id, NULL);
        children = child->next;
        free(child);
    }
}

static void run_post(const struct si_command *command) {
    app_define("post", app_text(command, 1), (void *)command->words);
}

static void run_await(const struct si_command *command) {
    const char *name = app_text(command, 1);
    bool is_file = si_is(command->words[0], "await-file");
    while (is_file ? access(name, F_OK) != 0 : !app_find("post", name))
        doze(MS / 5);
}

static void run_await_call(const struct si_command *command) {
    const char *name = app_text(command, 1);
    const char *count = command->count > 2 ? command->words[2] : "1";
    uint64_t wanted =
        *count == '+' ? standin_call_count(name) + si_number(count + 1) : si_number(count);
    while (standin_call_count(name) < wanted)
        doze(MS / 5);
}

static void run_exec(const struct si_command *command) {
    char self[4096] = "";
    if (readlink("/proc/self/exe", self, sizeof(self) - 1) > 0)
        execl(self, self, command->body_text, (char *)NULL);
    si_die("cannot run the program again");
}

/* GCC 12's AddressSanitizer does not take its locks around a fork. If another thread holds one, as
 * it does while it starts, the child hangs in malloc or in the leak check. */
static void let_other_threads_settle(void) {
#ifdef __SANITIZE_ADDRESS__
    DIR *threads = opendir("/proc/self/task");
    if (!threads)
        si_die("cannot list the threads");
    for (const struct dirent *entry; (entry = readdir(threads));) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        while (thread != gettid() && !is_asleep(thread))
            doze(MS / 5);
    }
    closedir(threads);
#endif
}

static void run_fork(const struct si_command *command) {
    let_other_threads_settle();
    pid_t child = fork();
    if (child < 0)
        si_die("cannot fork");
    if (child > 0)
        return;
    if (si_is(command->words[0], "spawn"))
        run_exec(command);
    app_run(command->body);
    app_cuda_finish();
    app_exit(0);
}

static void run_wait(const struct si_command *command) {
    (void)command;
    while (wait(NULL) > 0)
        continue;
}

static void run_exit(const struct si_command *command) {
    int status = (int)si_number(si_word(command, 1));
    if (si_is(command->words[0], "_exit"))
        _exit(status);
    app_exit(status);
}

/* The default action is restored because a sanitizer would report the crash as its own finding. */
static void run_crash(const struct si_command *command) {
    int number = si_is(command->words[0], "abort") ? SIGABRT : SIGSEGV;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(number, SIG_DFL);
    raise(number);
}

static void run_signal(const struct si_command *command) {
    static const struct {
        const char *name;
        int number;
    } signals[] = {
        {"INT", SIGINT}, {"TERM", SIGTERM}, {"KILL", SIGKILL}, {"HUP", SIGHUP}, {"USR1", SIGUSR1}};
    for (size_t i = 0; i < SI_LEN(signals); i++) {
        if (si_is(signals[i].name, si_word(command, 1))) {
            kill(si_is(command->words[0], "raise") ? getpid() : getppid(), signals[i].number);
            return;
        }
    }
    si_die("no such signal: %s", command->words[1]);
}

static void run_pause(const struct si_command *command) {
    (void)command;
    for (;;)
        pause();
}

static void run_sleep(const struct si_command *command) {
    struct timespec time = from_ns(si_number(si_word(command, 1)) * MS);
    while (nanosleep(&time, &time) != 0)
        continue;
}

static void run_spin(const struct si_command *command) {
    uint64_t until = now_ns(CLOCK_MONOTONIC) + si_number(si_word(command, 1)) * MS;
    while (now_ns(CLOCK_MONOTONIC) < until)
        continue;
}

/* Holds back each thing that a blocking call can wait for, then lets them all go. */
struct blocker {
    uint64_t ns;
    pid_t waiter;
    _Atomic bool ready, is_calling;
    pthread_mutex_t mutex, condition_mutex;
    pthread_cond_t condition;
    bool is_over; /* under condition_mutex */
    sem_t semaphore;
    int pipe[2];
};

static void *unblock_later(void *argument) {
    struct blocker *blocker = argument;
    pthread_mutex_lock(&blocker->mutex);
    blocker->ready = true;
    /* The time counts from inside the call, however late the waiter gets there. */
    while (!blocker->is_calling || !is_asleep(blocker->waiter))
        doze(MS / 5);
    doze(blocker->ns);
    pthread_mutex_unlock(&blocker->mutex);
    sem_post(&blocker->semaphore);
    close(blocker->pipe[1]);
    pthread_mutex_lock(&blocker->condition_mutex);
    blocker->is_over = true;
    pthread_cond_signal(&blocker->condition);
    pthread_mutex_unlock(&blocker->condition_mutex);
    return NULL;
}

static void wait_for_condition(struct blocker *blocker) {
    struct timespec never = from_ns(INT64_MAX);
    pthread_mutex_lock(&blocker->condition_mutex);
    while (!blocker->is_over)
        pthread_cond_timedwait(&blocker->condition, &blocker->condition_mutex, &never);
    pthread_mutex_unlock(&blocker->condition_mutex);
}

static void block_on_peer(const char *call, uint64_t ns) {
    struct blocker blocker = {.ns = ns,
                              .waiter = gettid(),
                              .mutex = PTHREAD_MUTEX_INITIALIZER,
                              .condition_mutex = PTHREAD_MUTEX_INITIALIZER,
                              .condition = PTHREAD_COND_INITIALIZER};
    pthread_t peer;
    if (sem_init(&blocker.semaphore, 0, 0) != 0 || pipe(blocker.pipe) != 0 ||
        pthread_create(&peer, NULL, unblock_later, &blocker) != 0)
        si_die("cannot prepare to block");
    while (!blocker.ready)
        doze(MS / 100);
    blocker.is_calling = true;
    char byte;
    if (si_is(call, "sem_wait"))
        sem_wait(&blocker.semaphore);
    else if (si_is(call, "pthread_cond_timedwait"))
        wait_for_condition(&blocker);
    else if (si_is(call, "pthread_mutex_lock") && pthread_mutex_lock(&blocker.mutex) == 0)
        pthread_mutex_unlock(&blocker.mutex);
    else if (!si_is(call, "read") || read(blocker.pipe[0], &byte, 1) != 0)
        si_die("cannot block in %s", call);
    pthread_join(peer, NULL);
    close(blocker.pipe[0]);
}

static void run_block(const struct si_command *command) {
    const char *call = si_word(command, 1);
    uint64_t ms = si_number(si_word(command, 2));
    struct timespec time = from_ns(ms * MS);
    if (si_is(call, "nanosleep"))
        nanosleep(&time, NULL);
    else if (si_is(call, "usleep"))
        usleep((useconds_t)ms * 1000);
    else if (si_is(call, "poll"))
        poll(NULL, 0, (int)ms);
    else if (si_is(call, "select"))
        select(0, NULL, NULL, NULL, &(struct timeval){time.tv_sec, time.tv_nsec / 1000});
    else
        block_on_peer(call, ms * MS);
}

static void run_print(const struct si_command *command) {
    flockfile(stdout);
    for (size_t i = 1; i < command->count; i++)
        printf("%s%s", i > 1 ? " " : "", app_text(command, i));
    app_print("\n");
    funlockfile(stdout);
}

static void run_touch(const struct si_command *command) {
    int file = open(app_text(command, 1), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        si_die("cannot create %s", command->words[1]);
    close(file);
}

static void run_setlocale(const struct si_command *command) {
    if (!setlocale(LC_ALL, si_word(command, 1)))
        si_die("no such locale: %s", command->words[1]);
}

static void run_time(const struct si_command *command) {
    uint64_t start = now_ns(CLOCK_MONOTONIC);
    app_run(command->body);
    app_print("%s: %llu ns\n", si_word(command, 1),
              (unsigned long long)(now_ns(CLOCK_MONOTONIC) - start));
}

const struct app_command app_process_commands[] = {
    {"repeat", run_repeat, ""},
    {"thread", run_thread, ""},
    {"join", run_join, ""},
    {"post", run_post, ""},
    {"await", run_await, ""},
    {"await-call", run_await_call, ""},
    {"await-file", run_await, ""},
    {"fork", run_fork, ""},
    {"spawn", run_fork, ""},
    {"exec", run_exec, ""},
    {"wait", run_wait, ""},
    {"exit", run_exit, ""},
    {"_exit", run_exit, ""},
    {"abort", run_crash, ""},
    {"segv", run_crash, ""},
    {"raise", run_signal, ""},
    {"signal-parent", run_signal, ""},
    {"pause", run_pause, ""},
    {"sleep", run_sleep, ""},
    {"spin", run_spin, ""},
    {"block", run_block, ""},
    {"print", run_print, NULL},
    {"touch", run_touch, ""},
    {"setlocale", run_setlocale, ""},
    {"time", run_time, ""},
    {NULL, NULL, NULL},
};
