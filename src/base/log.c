#include "base/log.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static FILE *log_stream;
static FILE *opened_file;
static bool is_quiet;
static bool progress_shown;

void kp_log_set_stream(FILE *stream) {
    log_stream = stream;
}

enum kp_status kp_log_open(const char *path, struct kp_error *err) {
    kp_log_close();
    log_stream = opened_file = fopen(path, "we");
    return opened_file ? KP_OK : kp_fail_file(err, errno, "write", path);
}

void kp_log_close(void) {
    if (opened_file)
        fclose(opened_file);
    log_stream = opened_file = NULL;
}

FILE *kp_log_stream(void) {
    return log_stream ? log_stream : stderr;
}

void kp_log_set_quiet(bool quiet) {
    is_quiet = quiet;
}

/* Writes at most `columns` characters and allocates nothing, so it can report a lack of memory. */
static void put_printable(FILE *stream, const char *text, const char *line_prefix, size_t columns) {
    while (*text && columns > 0) {
        uint32_t code;
        size_t length = kp_utf8_decode(text, &code);
        if (code == '\n' && line_prefix) {
            fprintf(stream, "\n%s", line_prefix);
        } else if (length && !kp_char_is_control(code)) {
            fwrite(text, 1, length, stream);
            columns--;
        } else {
            fprintf(stream, "\\x%02x", (unsigned char)*text);
            length = 1;
            columns -= columns < 4 ? columns : 4;
        }
        text += length;
    }
}

KP_PRINTF(3, 0)
static void put_lines(FILE *stream, const char *prefix, const char *format, va_list args) {
    char text[16384];
    if (vsnprintf(text, sizeof(text), format, args) >= (int)sizeof(text))
        memcpy(text + sizeof(text) - 4, "...", 4);
    kp_log_progress_end();
    fputs(prefix, stream);
    put_printable(stream, text, *prefix ? prefix : NULL, SIZE_MAX);
    fputc('\n', stream);
    fflush(stream);
}

void kp_log_info(const char *format, ...) {
    va_list args;
    va_start(args, format);
    if (!is_quiet)
        put_lines(kp_log_stream(), "==PROF== ", format, args);
    va_end(args);
}

void kp_log_warning(const char *format, ...) {
    va_list args;
    va_start(args, format);
    put_lines(kp_log_stream(), "==WARNING== ", format, args);
    va_end(args);
}

void kp_log_plain(const char *format, ...) {
    va_list args;
    va_start(args, format);
    put_lines(kp_log_stream(), "", format, args);
    va_end(args);
}

void kp_log_error(const char *format, ...) {
    va_list args;
    va_start(args, format);
    put_lines(kp_log_stream(), "==ERROR== ", format, args);
    va_end(args);
    /* Scripts look for errors in the log, and a person at a terminal should see them too. */
    if (isatty(STDERR_FILENO) && !isatty(fileno(kp_log_stream()))) {
        va_start(args, format);
        put_lines(stderr, "==ERROR== ", format, args);
        va_end(args);
    }
}

void kp_log_progress(const char *format, ...) {
    if (is_quiet || !isatty(STDERR_FILENO))
        return;
    char text[512];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    struct winsize window = {0};
    bool has_width = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 20;
    fputs("\r==PROF== ", stderr);
    put_printable(stderr, text, NULL, (has_width ? window.ws_col : 80U) - 14U);
    fputs("\033[K", stderr);
    fflush(stderr);
    progress_shown = true;
}

void kp_log_progress_end(void) {
    if (progress_shown) {
        fputs("\r\033[K", stderr);
        fflush(stderr);
    }
    progress_shown = false;
}
