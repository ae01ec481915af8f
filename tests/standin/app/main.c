#include "app/app.h"
#include "core/control.h"

#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Thread_local struct app_thread app;

struct named {
    const char *kind, *name;
    void *value;
};

static void *names;
static pthread_mutex_t names_lock = PTHREAD_MUTEX_INITIALIZER;

static int compare_named(const void *a, const void *b) {
    const struct named *left = a;
    const struct named *right = b;
    int order = strcmp(left->kind, right->kind);
    return order ? order : strcmp(left->name, right->name);
}

void app_define(const char *kind, const char *name, void *value) {
    pthread_mutex_lock(&names_lock);
    void *node = tfind(&(struct named){kind, name, NULL}, &names, compare_named);
    if (!node) {
        struct named *named = si_alloc(sizeof(*named));
        *named = (struct named){si_copy(kind), si_copy(name), NULL};
        node = tsearch(named, &names, compare_named);
    }
    (*(struct named **)node)->value = value;
    pthread_mutex_unlock(&names_lock);
}

void *app_find(const char *kind, const char *name) {
    pthread_mutex_lock(&names_lock);
    void *node = tfind(&(struct named){kind, name, NULL}, &names, compare_named);
    void *value = node ? (*(struct named **)node)->value : NULL;
    pthread_mutex_unlock(&names_lock);
    return value;
}

void *app_need(const char *kind, const char *name) {
    void *value = app_find(kind, name);
    if (!value)
        si_die("no such %s: %s", kind, name);
    return value;
}

const char *app_text(const struct si_command *command, size_t index) {
    static _Thread_local char text[1024];
    const char *word = si_word(command, index);
    const char *place = strstr(word, "%i");
    if (!place)
        return word;
    snprintf(text, sizeof(text), "%.*s%lu%s", (int)(place - word), word, app.index, place + 2);
    return text;
}

void app_print(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    fflush(stdout);
}

void app_exit(int status) {
    standin_exiting();
    exit(status);
}

static const struct app_command *find_command(const struct si_command *command) {
    const struct app_command *const tables[] = {app_cuda_commands, app_nvtx_commands,
                                                app_process_commands};
    for (size_t i = 0; i < SI_LEN(tables); i++)
        for (const struct app_command *entry = tables[i]; entry->name; entry++)
            if (si_is(entry->name, si_word(command, 0)))
                return entry;
    si_die("no such command: %s", command->words[0]);
}

static struct si_command without_try(const struct si_command *command) {
    struct si_command rest = *command;
    if (si_is(rest.words[0], "try")) {
        rest.words++;
        rest.count--;
    }
    return rest;
}

static void check(const struct si_command *first) {
    for (const struct si_command *line = first; line; line = line->next) {
        struct si_command command = without_try(line);
        const char *options = find_command(&command)->options;
        if (options)
            si_check_options(&command, options);
        check(command.body);
    }
}

void app_run(const struct si_command *first) {
    bool outer_trying = app.trying;
    for (const struct si_command *line = first; line; line = line->next) {
        struct si_command command = without_try(line);
        app.trying = outer_trying || command.count < line->count;
        find_command(&command)->run(&command);
    }
    app.trying = outer_trying;
}

/* The linker marks the ends of the program's own code. */
extern const char __executable_start[], etext[];

int main(int argc, char **argv) {
    static char *text;
    if (argc == 3 && si_is(argv[1], "-f"))
        text = si_read_file(argv[2], NULL);
    else if (argc == 2)
        text = argv[1];
    if (!text)
        si_die("usage: app 'COMMANDS' | app -f FILE");
    standin_set_app(__executable_start, etext);
    const struct si_command *program = si_script_parse(text);
    check(program);
    app_run(program);
    app_cuda_finish();
    standin_exiting();
    return 0;
}
