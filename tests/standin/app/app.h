/* app.h: the scriptable test program. README.md describes its commands. */
#ifndef STANDIN_APP_H
#define STANDIN_APP_H

#include "core/script.h"

#include <cuda.h>

/* What a command runs with. A new thread starts from a copy of its parent's. */
struct app_thread {
    struct app_context *context;
    unsigned long index; /* of the innermost loop */
    CUstream capture;    /* where work goes when it names no stream */
    bool trying;
};

struct app_command {
    const char *name;
    void (*run)(const struct si_command *command);
    const char *options; /* NULL if its words are free text */
};

extern _Thread_local struct app_thread app;
/* Each ends with a NULL name. */
extern const struct app_command app_cuda_commands[], app_nvtx_commands[], app_process_commands[];

void app_run(const struct si_command *first);
/* The word with %i replaced, valid until the next call on this thread. */
const char *app_text(const struct si_command *command, size_t index);
/* Named things of any kind, shared by all threads. The value must stay allocated. */
void app_define(const char *kind, const char *name, void *value);
void *app_find(const char *kind, const char *name);
void *app_need(const char *kind, const char *name);
void app_print(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void app_exit(int status);

/* Makes the thread's context current, if it has one. */
void app_cuda_adopt(void);
void app_cuda_finish(void);

#endif
