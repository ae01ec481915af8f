#include "cli/listing.h"

#include "analysis/model.h"
#include "render/writer.h"

#include <string.h>

static const struct kp_option folder_options[] = {
    {.name = "section-folder",
     .arg = "FOLDER",
     .complete = KP_COMPLETE_FOLDER,
     .set = kp_set_list,
     .help = "Also load the metrics, sections and rules in FOLDER; may be repeated."},
};

const struct kp_option_group kp_folder_group = {"Your own rules", folder_options,
                                                KP_ARRAY_LEN(folder_options), false};

struct listing {
    struct kp_out out;
    struct kp_writer writer;
    struct kp_buf names;
};

static void begin(struct listing *listing, FILE *file, const struct kp_column *columns,
                  size_t count) {
    struct kp_print print = {0};
    kp_print_fit(&print, file);
    *listing = (struct listing){.out.file = file};
    kp_writer_begin(&listing->writer, &listing->out, &print, NULL);
    kp_table_begin(&listing->writer, columns, count);
}

static enum kp_status finish(struct listing *listing, struct kp_error *err) {
    if (listing->names.failed)
        kp_out_fail_nomem(&listing->out);
    kp_buf_free(&listing->names);
    kp_writer_end(&listing->writer);
    return kp_out_finish(&listing->out, KP_OK, err);
}

static void add_name(struct listing *listing, const char *name) {
    kp_buf_printf(&listing->names, "%s%s", listing->names.length ? ", " : "", name);
}

static void names_cell(struct listing *listing) {
    kp_table_text(&listing->writer, kp_buf_text(&listing->names));
    kp_buf_truncate(&listing->names, 0);
}

static void sentence_cell(struct listing *listing, const char *about) {
    const char *end = about ? strstr(about, ". ") : NULL;
    if (end)
        kp_table_cell(&listing->writer, "%.*s", (int)(end + 1 - about), about);
    else
        kp_table_text(&listing->writer, about);
}

static void add_sections(struct listing *listing, const struct kp_library *library,
                         const struct kp_set *set) {
    for (size_t i = 0; i < library->sections.count; i++)
        if (set->roles[i] != KP_ROLE_NONE)
            add_name(listing, library->sections.items[i]->id);
}

enum kp_status kp_list_sets(const struct kp_library *library, FILE *out, struct kp_error *err) {
    static const struct kp_column columns[] = {
        {"Identifier", KP_COLUMN_TEXT}, {"Default", KP_COLUMN_TEXT}, {"Purpose", KP_COLUMN_TEXT}};
    struct listing listing;
    begin(&listing, out, columns, KP_ARRAY_LEN(columns));
    for (size_t i = 0; i < library->sets.count; i++) {
        const struct kp_set *set = library->sets.items[i];
        kp_table_text(&listing.writer, set->name);
        kp_table_text(&listing.writer, set == library->default_set ? "yes" : "no");
        kp_table_text(&listing.writer, set->about);
    }
    kp_table_end(&listing.writer);
    kp_write_paragraph(&listing.writer, "Their sections:");
    for (size_t i = 0; i < library->sets.count; i++) {
        add_sections(&listing, library, library->sets.items[i]);
        kp_write_item(&listing.writer, NULL, "%s: %s", library->sets.items[i]->name,
                      kp_text_or(kp_buf_text(&listing.names), "no sections"));
        kp_buf_truncate(&listing.names, 0);
    }
    return finish(&listing, err);
}

static void list_other_ids(struct listing *listing, const struct kp_library *library) {
    bool has_any = library->ignored.count > 0;
    for (size_t i = 0; i < library->sections.count; i++)
        has_any |= *library->sections.items[i]->aliases != NULL;
    if (has_any)
        kp_write_paragraph(&listing->writer, "Also accepted:");
    for (size_t i = 0; i < library->sections.count; i++) {
        const struct kp_section_def *section = library->sections.items[i];
        for (const char *const *alias = section->aliases; *alias; alias++)
            kp_write_item(&listing->writer, NULL, "%s, for %s", *alias, section->id);
    }
    for (size_t i = 0; i < library->ignored.count; i++)
        kp_write_item(&listing->writer, NULL, "%s, which collects nothing",
                      library->ignored.items[i].name);
}

enum kp_status kp_list_sections(const struct kp_library *library, FILE *out, struct kp_error *err) {
    static const struct kp_column columns[] = {
        {"Identifier", KP_COLUMN_TEXT}, {"Display Name", KP_COLUMN_TEXT}, {"Sets", KP_COLUMN_TEXT}};
    struct listing listing;
    begin(&listing, out, columns, KP_ARRAY_LEN(columns));
    for (size_t i = 0; i < library->sections.count; i++) {
        const struct kp_section_def *section = library->sections.items[i];
        if (*section->scope)
            continue;
        kp_table_text(&listing.writer, section->id);
        kp_table_text(&listing.writer, section->title);
        for (size_t s = 0; s < library->sets.count; s++)
            if (library->sets.items[s]->roles[i] == KP_ROLE_COLLECTED)
                add_name(&listing, library->sets.items[s]->name);
        names_cell(&listing);
    }
    kp_table_end(&listing.writer);
    list_other_ids(&listing, library);
    return finish(&listing, err);
}

enum kp_status kp_list_rules(const struct kp_library *library, FILE *out, struct kp_error *err) {
    static const struct kp_column columns[] = {
        {"Identifier", KP_COLUMN_TEXT}, {"Section", KP_COLUMN_TEXT}, {"Finding", KP_COLUMN_TEXT}};
    struct listing listing;
    begin(&listing, out, columns, KP_ARRAY_LEN(columns));
    for (size_t s = 0; s < library->sections.count; s++) {
        for (size_t i = 0; i < library->rules.count; i++) {
            const struct kp_rule *rule = library->rules.items[i];
            if (rule->section->index != s)
                continue;
            kp_table_text(&listing.writer, rule->id);
            kp_table_text(&listing.writer, rule->section->id);
            kp_table_text(&listing.writer, rule->title);
        }
    }
    kp_table_end(&listing.writer);
    kp_write_paragraph(&listing.writer, "'kprof explain IDENTIFIER' says more about one.");
    return finish(&listing, err);
}

static int by_name(const void *left, const void *right) {
    return strcmp((*(const struct kp_symbol *const *)left)->name,
                  (*(const struct kp_symbol *const *)right)->name);
}

enum kp_status kp_list_metrics(const struct kp_library *library, FILE *out, struct kp_error *err) {
    static const struct kp_column columns[] = {
        {"Name", KP_COLUMN_TEXT}, {"Unit", KP_COLUMN_TEXT}, {"Meaning", KP_COLUMN_TEXT}};
    const struct kp_symbol **sorted =
        (const struct kp_symbol **)calloc(library->symbols.count, sizeof(const struct kp_symbol *));
    if (!sorted)
        return kp_fail_nomem(err);
    size_t count = 0;
    for (size_t i = 0; i < library->symbols.count; i++)
        if (kp_symbol_is_listed(library->symbols.items[i]))
            sorted[count++] = library->symbols.items[i];
    qsort((void *)sorted, count, sizeof(const struct kp_symbol *), by_name);
    struct listing listing;
    begin(&listing, out, columns, KP_ARRAY_LEN(columns));
    for (size_t i = 0; i < count; i++) {
        kp_table_text(&listing.writer, sorted[i]->name);
        kp_table_text(&listing.writer, sorted[i]->unit);
        sentence_cell(&listing, sorted[i]->about ? sorted[i]->about : sorted[i]->label);
    }
    free((void *)sorted);
    kp_table_end(&listing.writer);
    for (size_t i = 0; i < library->groups.count; i++) {
        const struct kp_metric_group *group = &library->groups.items[i];
        for (size_t m = 0; m < group->metrics.count; m++)
            add_name(&listing, group->metrics.items[m].symbol->name);
        kp_write_item(&listing.writer, NULL, "group:%s is %s", group->name,
                      kp_buf_text(&listing.names));
        kp_buf_truncate(&listing.names, 0);
    }
    kp_write_paragraph(&listing.writer,
                       "--metrics and rules take these names, and also a chip's own counters, "
                       "which --query-metrics lists. 'kprof explain NAME' says more about one.");
    return finish(&listing, err);
}
