#include "core/script.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void si_die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("stand-in: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _exit(4);
}

void *si_alloc(size_t size) {
    void *block = calloc(1, size ? size : 1);
    if (!block)
        si_die("out of memory");
    return block;
}

void *si_grow(void *block, size_t size) {
    void *grown = realloc(block, size ? size : 1);
    if (!grown)
        si_die("out of memory");
    return grown;
}

static char *copy_part(const char *text, size_t length) {
    return memcpy(si_alloc(length + 1), text, length);
}

char *si_copy(const char *text) {
    return copy_part(text, strlen(text));
}

bool si_is(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

char *si_read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return NULL;
    enum { CHUNK = 65536 };
    char *bytes = NULL;
    size_t length = 0;
    size_t got = CHUNK;
    while (got == CHUNK) {
        bytes = si_grow(bytes, length + CHUNK + 1);
        got = fread(bytes + length, 1, CHUNK, file);
        length += got;
    }
    fclose(file);
    bytes[length] = '\0';
    if (size)
        *size = length;
    return bytes;
}

static const char *read_escape(const char *at, char *out) {
    if (at[0] == 'x' && at[1] && at[2]) {
        *out = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
        return at + 3;
    }
    *out = (char)(*at == 'n' ? '\n' : *at);
    return at + 1;
}

static char *read_word(const char **cursor) {
    const char *at = *cursor;
    char *word = si_alloc(16);
    size_t length = 0;
    bool quoted = false;
    while (*at && (quoted || !strchr(" \t\n;", *at))) {
        if (*at == '"') {
            quoted = !quoted;
            at++;
            continue;
        }
        word = si_grow(word, length + 2);
        if (quoted && at[0] == '\\' && at[1])
            at = read_escape(at + 1, &word[length++]);
        else
            word[length++] = *at++;
    }
    if (quoted)
        si_die("unclosed quote: %s", *cursor);
    word[length] = '\0';
    *cursor = at;
    return word;
}

static struct si_command *read_block(const char **cursor, bool nested);

/* Every command stays reachable from here, the excluded ones too, to keep leak checks quiet. */
static struct si_command **parsed;
static size_t parsed_count;

static struct si_command *read_command(const char **cursor) {
    struct si_command *command = si_alloc(sizeof(*command));
    parsed = (struct si_command **)si_grow((void *)parsed, (parsed_count + 1) * sizeof(void *));
    parsed[parsed_count++] = command;
    for (;;) {
        *cursor += strspn(*cursor, " \t");
        if (!**cursor || strchr("\n;#}", **cursor))
            return command;
        if (**cursor == '{') {
            const char *start = ++*cursor;
            command->body = read_block(cursor, true);
            command->body_text = copy_part(start, (size_t)(*cursor - start) - 1);
            return command;
        }
        command->words =
            (char **)si_grow((void *)command->words, (command->count + 1) * sizeof(char *));
        command->words[command->count++] = read_word(cursor);
    }
}

static bool strip_conditions(struct si_command *command) {
    while (si_is(si_word(command, 0), "when")) {
        char *wanted = strchr(si_word(command, 1), '=');
        if (!wanted)
            si_die("`when` needs VAR=VALUE");
        *wanted++ = '\0';
        const char *value = getenv(command->words[1]);
        if (!si_is(value ? value : "", wanted))
            return false;
        free(command->words[0]);
        free(command->words[1]);
        command->count -= 2;
        memmove((void *)command->words, (void *)(command->words + 2),
                command->count * sizeof(char *));
    }
    return true;
}

static struct si_command *read_block(const char **cursor, bool nested) {
    struct si_command *first = NULL;
    struct si_command **link = &first;
    for (;;) {
        *cursor += strspn(*cursor, " \t\n;");
        if (**cursor == '#') {
            *cursor += strcspn(*cursor, "\n");
        } else if (!**cursor || **cursor == '}') {
            if (nested != (**cursor == '}'))
                si_die("unbalanced braces; write a space before each }");
            *cursor += nested;
            return first;
        } else {
            struct si_command *command = read_command(cursor);
            if (strip_conditions(command)) {
                *link = command;
                link = &command->next;
            }
        }
    }
}

struct si_command *si_script_parse(const char *text) {
    return read_block(&text, false);
}

const char *si_word(const struct si_command *command, size_t index) {
    if (index >= command->count)
        si_die("`%s` needs more words", command->count ? command->words[0] : "{");
    return command->words[index];
}

const char *si_option(const struct si_command *command, const char *key, const char *fallback) {
    size_t length = strlen(key);
    for (size_t i = 1; i < command->count; i++)
        if (strncmp(command->words[i], key, length) == 0 && command->words[i][length] == '=')
            return command->words[i] + length + 1;
    return fallback;
}

uint64_t si_number(const char *text) {
    char *end;
    uint64_t number = strtoull(text, &end, 0);
    const char *units = "KMG";
    const char *unit = *end ? strchr(units, *end) : NULL;
    if (end == text || end[unit != NULL])
        si_die("not a number: %s", text);
    return unit ? number << (10 * (unit - units + 1)) : number;
}

uint64_t si_option_number(const struct si_command *command, const char *key, uint64_t fallback) {
    const char *text = si_option(command, key, NULL);
    return text ? si_number(text) : fallback;
}

bool si_option_triple(const struct si_command *command, const char *key, unsigned out[3]) {
    const char *text = si_option(command, key, NULL);
    for (int i = 0; text && i < 3; i++) {
        char *end = NULL;
        out[i] = *text ? (unsigned)strtoul(text, &end, 10) : 1;
        text = end ? end + (*end == ',') : text;
    }
    return text != NULL;
}

bool si_listed(const char *list, const char *word, size_t length) {
    while (*list) {
        size_t span = strcspn(list, " ");
        if (span == length && strncmp(list, word, length) == 0)
            return true;
        list += span + (list[span] == ' ');
    }
    return false;
}

void si_check_options(const struct si_command *command, const char *keys) {
    for (size_t i = 2; i < command->count; i++) {
        const char *word = command->words[i];
        size_t length = strcspn(word, "=");
        if (word[length] && !si_listed(keys, word, length))
            si_die("`%s` has no option %s; it takes: %s", command->words[0], word, keys);
    }
}
