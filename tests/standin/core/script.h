/* script.h: the syntax that scenarios and test programs share. A mistake in a script is a mistake
 * in a test, so it ends the process. Parsed scripts live until then. */
#ifndef STANDIN_SCRIPT_H
#define STANDIN_SCRIPT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SI_LEN(array) (sizeof(array) / sizeof((array)[0]))

struct si_command {
    char **words; /* without any `when` prefix; commands whose condition fails are left out */
    size_t count;
    struct si_command *next;
    struct si_command *body; /* the first command between braces */
    char *body_text;
};

struct si_command *si_script_parse(const char *text);
/* The word at `index`, which must exist. */
const char *si_word(const struct si_command *command, size_t index);
/* The value of a KEY=VALUE word. */
const char *si_option(const struct si_command *command, const char *key, const char *fallback);
uint64_t si_option_number(const struct si_command *command, const char *key, uint64_t fallback);
/* Reads X[,Y[,Z]]. False, with `out` unchanged, if the option is absent. */
bool si_option_triple(const struct si_command *command, const char *key, unsigned out[3]);
/* Refuses any KEY=VALUE word whose key is not in the space-separated list. */
void si_check_options(const struct si_command *command, const char *keys);
bool si_listed(const char *list, const char *word, size_t length);
uint64_t si_number(const char *text);
bool si_is(const char *a, const char *b);

_Noreturn void si_die(const char *format, ...) __attribute__((format(printf, 1, 2)));
void *si_alloc(size_t size); /* zeroed */
void *si_grow(void *block, size_t size);
char *si_copy(const char *text);
/* The file's bytes and a NUL, for the caller to free; NULL if it cannot be opened. */
char *si_read_file(const char *path, size_t *size);

#endif
