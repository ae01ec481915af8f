#include "cli/outputs.h"

#include "base/file.h"
#include "base/log.h"

#define FIELD(name) .offset = offsetof(struct kp_output_settings, name)

static const struct kp_option options[] = {
    {.name = "output-file",
     .arg = "FILE",
     .complete = KP_COMPLETE_FILE,
     .set = kp_set_text,
     FIELD(output_file),
     .help = "Write the page to FILE instead of standard output."},
    {.name = "html",
     .arg = "FILE",
     .complete = KP_COMPLETE_FILE,
     .set = kp_set_text,
     FIELD(html_file),
     .help = "Write the HTML page to FILE, as well as the normal output."},
    {.name = "log-file",
     .arg = "FILE",
     .complete = KP_COMPLETE_FILE,
     .set = kp_set_text,
     FIELD(log_file),
     .help = "Send status lines, and a text or CSV page, to FILE, stdout or stderr."},
    {.name = "quiet",
     .letter = 'q',
     .set = kp_set_flag,
     FIELD(quiet),
     .help = "Print no status lines other than warnings and errors."},
};

const struct kp_option_group kp_output_group = {"Output", options, KP_ARRAY_LEN(options), false};

enum kp_status kp_outputs_prepare(struct kp_output_settings *settings, struct kp_files files,
                                  struct kp_arena *arena, struct kp_error *err) {
    kp_log_set_quiet(settings->quiet);
    KP_TRY(kp_files_expand(&settings->output_file, NULL, arena, err));
    KP_TRY(kp_files_expand(&settings->html_file, NULL, arena, err));
    files.page = settings->output_file;
    files.html = settings->html_file;
    files.log = settings->log_file;
    return kp_files_prepare(&files, arena, err);
}

/* With no path, the page goes to `stream`. */
static enum kp_status write_page(const char *path, FILE *stream, struct kp_print print,
                                 kp_page_drawer *draw, const void *subject, struct kp_error *err) {
    struct kp_output output = {0};
    if (path) {
        KP_TRY(kp_output_open(path, &output, err));
        stream = output.stream;
    }
    bool is_announced = path && stream != stdout;
    kp_print_fit(&print, stream);
    KP_TRY(kp_output_close(&output, draw(subject, &print, stream, err), err));
    if (is_announced)
        kp_log_info("Wrote %s", path);
    return KP_OK;
}

enum kp_status kp_outputs_write(const struct kp_output_settings *settings,
                                const struct kp_print *print, bool html_only, kp_page_drawer *draw,
                                const void *subject, struct kp_error *err) {
    if (settings->html_file) {
        struct kp_print html = *print;
        html.format = KP_FORMAT_HTML;
        KP_TRY(write_page(settings->html_file, NULL, html, draw, subject, err));
    }
    if (html_only)
        return KP_OK;
    bool joins_log =
        settings->log_file && (print->format == KP_FORMAT_TEXT || print->format == KP_FORMAT_CSV);
    return write_page(settings->output_file, joins_log ? kp_log_stream() : stdout, *print, draw,
                      subject, err);
}
