#include "render/print.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { DEFAULT_WIDTH = 100, NARROWEST = 60, WIDEST = 160 };

struct kp_scale kp_time_scale(enum kp_time_unit unit) {
    static const struct kp_scale scales[] = {[KP_TIME_AUTO] = {"ns", 1, 0},
                                             [KP_TIME_S] = {"s", 1e9, 9},
                                             [KP_TIME_MS] = {"ms", 1e6, 6},
                                             [KP_TIME_US] = {"us", 1e3, 4},
                                             [KP_TIME_NS] = {"ns", 1, 0}};
    return scales[unit];
}

void kp_print_fit(struct kp_print *print, FILE *file) {
    int descriptor = fileno(file);
    bool is_terminal = descriptor >= 0 && isatty(descriptor);
    struct winsize size = {0};
    print->width = is_terminal && ioctl(descriptor, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
    print->colour = is_terminal && !kp_text_or(getenv("NO_COLOR"), NULL) &&
                    strcmp(kp_text_or(getenv("TERM"), "dumb"), "dumb") != 0;
}

unsigned kp_print_width(const struct kp_print *print) {
    if (print->width == 0)
        return DEFAULT_WIDTH;
    return print->width < NARROWEST ? NARROWEST : print->width > WIDEST ? WIDEST : print->width;
}

const char *kp_print_kernel_name(const struct kp_print *print, const struct kp_kernel *kernel) {
    if (!*kernel->demangled && kp_format_is_prose(print->format))
        return "(unnamed)"; /* some exports have no name; CSV and JSON keep it empty */
    if (print->kernel_base == KP_KERNEL_FUNCTION && *kernel->function)
        return kernel->function;
    if (print->kernel_base == KP_KERNEL_MANGLED && kernel->mangled && *kernel->mangled)
        return kernel->mangled;
    return kernel->demangled;
}

const char *kp_print_kernel_brief(const struct kp_print *print, const struct kp_kernel *kernel) {
    return print->kernel_base == KP_KERNEL_DEFAULT && *kernel->brief
               ? kernel->brief
               : kp_print_kernel_name(print, kernel);
}

const char *kp_format_name(enum kp_format format) {
    static const char *const names[] = {"text",     "csv",       "json",   "html",  "wiki-html",
                                        "markdown", "mediawiki", "chrome", "sqlite"};
    return names[format];
}

const char *kp_page_name(enum kp_page page) {
    static const char *const names[] = {"details", "summary", "raw", "source", "session", "ranks"};
    return names[page];
}

bool kp_format_is_prose(enum kp_format format) {
    return format == KP_FORMAT_TEXT || format == KP_FORMAT_HTML || format == KP_FORMAT_WIKI_HTML ||
           format == KP_FORMAT_MARKDOWN || format == KP_FORMAT_MEDIAWIKI;
}
