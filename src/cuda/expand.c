#include "cuda/expand.h"

#include "base/regex.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

static bool add_name(const char *base, const char *suffix, struct kp_arena *arena,
                     kp_strings *names) {
    const char *name = kp_arena_printf(arena, "%s%s", base, suffix);
    return name && kp_array_push(names, name);
}

/* A counter stands for its four roll-ups, and the other kinds for all their suffixes. */
static bool add_usual_suffixes(const struct kp_chip *chip, const struct kp_base_metric *base,
                               struct kp_arena *arena, kp_strings *names) {
    const kp_strings *suffixes = kp_chip_suffixes(chip, base->kind);
    for (size_t i = 0; i < suffixes->count; i++) {
        const char *suffix = suffixes->items[i];
        bool is_usual = base->kind != KP_METRIC_COUNTER || !strchr(suffix + 1, '.');
        if (is_usual && !add_name(base->name, suffix, arena, names))
            return false;
    }
    return true;
}

static bool add_matching_suffixes(const struct kp_chip *chip, const struct kp_base_metric *base,
                                  const struct kp_regex *regex, struct kp_arena *arena,
                                  kp_strings *names) {
    const kp_strings *suffixes = kp_chip_suffixes(chip, base->kind);
    for (size_t i = 0; i < suffixes->count; i++) {
        char full[512];
        snprintf(full, sizeof(full), "%s%s", base->name, suffixes->items[i]);
        if (kp_regex_matches(regex, full) && !add_name(full, "", arena, names))
            return false;
    }
    return true;
}

static enum kp_status expand_regex(const struct kp_chip *chip, const char *pattern,
                                   struct kp_arena *arena, kp_strings *names,
                                   struct kp_error *err) {
    struct kp_regex *regex;
    KP_TRY(kp_regex_compile(pattern, KP_REGEX_ANYWHERE, &regex, err));
    size_t count;
    const struct kp_base_metric *bases = kp_chip_bases(chip, &count);
    bool added = true;
    for (size_t i = 0; added && i < count; i++) {
        if (strchr(bases[i].name, '.')) /* copies of other metrics, grouped for time sampling */
            continue;
        if (kp_regex_matches(regex, bases[i].name))
            added = add_usual_suffixes(chip, &bases[i], arena, names);
        else if (strchr(pattern, '.'))
            added = add_matching_suffixes(chip, &bases[i], regex, arena, names);
    }
    kp_regex_free(regex);
    return added ? KP_OK : kp_fail_nomem(err);
}

static enum kp_status expand_breakdown(struct kp_chip *chip, const char *throughput,
                                       struct kp_arena *arena, kp_strings *names,
                                       struct kp_error *err) {
    kp_strings parts = {0};
    enum kp_status status = kp_chip_breakdown(chip, throughput, &parts, err);
    for (size_t i = 0; status == KP_OK && i < parts.count; i++)
        if (!add_name(parts.items[i], "", arena, names))
            status = kp_fail_nomem(err);
    kp_array_free(&parts);
    return status;
}

enum kp_status kp_metric_expand(struct kp_chip *chip, const char *spelt, struct kp_arena *arena,
                                kp_strings *names, struct kp_error *err) {
    if (kp_text_starts(spelt, "regex:"))
        return expand_regex(chip, kp_text_after(spelt, "regex:"), arena, names, err);
    if (kp_text_starts(spelt, "breakdown:"))
        return expand_breakdown(chip, kp_text_after(spelt, "breakdown:"), arena, names, err);
    const struct kp_base_metric *base = kp_chip_find_base(chip, spelt);
    bool added = true;
    if (base && strcmp(base->name, spelt) == 0)
        added = add_usual_suffixes(chip, base, arena, names);
    else if (kp_chip_has(chip, spelt))
        added = add_name(spelt, "", arena, names);
    return added ? KP_OK : kp_fail_nomem(err);
}

/* The first chip that has the metric, or NULL. Only a typed name that is absent pays for this. */
static enum kp_status find_other_chip(const struct kp_chip *chip, const char *name,
                                      const char **found, struct kp_error *err) {
    kp_strings chips = {0};
    enum kp_status status = kp_chip_list(kp_chip_cupti(chip), &chips, err);
    for (size_t i = 0; status == KP_OK && !*found && i < chips.count; i++) {
        if (kp_text_starts(chips.items[i], "GV")) /* too old for counters; CUPTI leaks on one */
            continue;
        struct kp_chip *other;
        if (kp_chip_open(kp_chip_cupti(chip), chips.items[i], NULL, &other, err) == KP_ERR_MEMORY)
            status = KP_ERR_MEMORY;
        if (other && kp_chip_find_base(other, name))
            *found = chips.items[i];
        kp_chip_close(other);
    }
    kp_array_free(&chips);
    return status;
}

static const char *suggest_suffix(const struct kp_chip *chip, const struct kp_base_metric *base,
                                  const char *name, struct kp_arena *arena) {
    const kp_strings *suffixes = kp_chip_suffixes(chip, base->kind);
    struct kp_nearest nearest = {.typed = name + strlen(base->name)};
    for (size_t i = 0; i < suffixes->count; i++)
        kp_nearest_offer(&nearest, suffixes->items[i]);
    return kp_arena_printf(arena,
                           "'%s' has no suffix '%s'; did you mean '%s%s'? --query-metrics-mode "
                           "suffix --metrics %s lists them all.",
                           base->name, nearest.typed, base->name,
                           kp_text_or(nearest.best, suffixes->count ? suffixes->items[0] : ""),
                           base->name);
}

static const char *suggest_base(const struct kp_chip *chip, const char *name, const char *other,
                                struct kp_arena *arena) {
    size_t length = kp_metric_base_length(name), count;
    struct kp_nearest nearest = {.typed = kp_arena_strndup(arena, name, length)};
    const struct kp_base_metric *bases = kp_chip_bases(chip, &count);
    for (size_t i = 0; nearest.typed && i < count; i++)
        kp_nearest_offer(&nearest, bases[i].name);
    const char *problem = other ? kp_arena_printf(arena, "%s has no metric '%s', though %s has",
                                                  kp_chip_name(chip), name, other)
                                : kp_arena_printf(arena, "unknown metric '%s'", name);
    if (!nearest.typed || !problem)
        return NULL;
    if (!nearest.best)
        return kp_arena_printf(arena, "%s; --query-metrics lists the names.", problem);
    return kp_arena_printf(arena, "%s; did you mean '%s%s'?", problem, nearest.best, name + length);
}

enum kp_status kp_metric_explain_absence(struct kp_chip *chip, const char *spelt,
                                         struct kp_arena *arena, bool *is_on_other_chip,
                                         const char **note, struct kp_error *err) {
    const char *name = kp_text_or(kp_text_after(spelt, "breakdown:"), spelt);
    const struct kp_base_metric *base = kp_chip_find_base(chip, name);
    const char *other = NULL;
    if (kp_text_starts(spelt, "regex:")) {
        *note = kp_arena_printf(arena, "'%s' matches no metric of %s; --query-metrics lists them.",
                                spelt, kp_chip_name(chip));
    } else if (base && name != spelt && base->kind != KP_METRIC_THROUGHPUT) {
        *note = kp_arena_printf(arena, "'%s' has no breakdown: only throughputs have one.", name);
    } else if (base && name != spelt && (kp_chip_has(chip, name) || !name[strlen(base->name)])) {
        *note = kp_arena_printf(arena,
                                "this CUPTI cannot list the parts of '%s'; name another "
                                "release with --cupti PATH.",
                                name);
    } else if (base) {
        *note = suggest_suffix(chip, base, name, arena);
    } else {
        KP_TRY(find_other_chip(chip, name, &other, err));
        *note = suggest_base(chip, name, other, arena);
    }
    *is_on_other_chip = other != NULL;
    return *note ? KP_OK : kp_fail_nomem(err);
}

enum kp_status kp_metric_explain_need(struct kp_chip *chip, const char *name,
                                      struct kp_arena *arena, bool *is_on_other_chip,
                                      const char **note, struct kp_error *err) {
    KP_TRY(kp_metric_explain_absence(chip, name, arena, is_on_other_chip, note, err));
    *note =
        *is_on_other_chip
            ? kp_arena_printf(arena,
                              "a metric that was asked for rests on '%s', which %s does not have.",
                              name, kp_chip_name(chip))
            : kp_arena_printf(arena, "a metric that was asked for cannot be collected: %s", *note);
    return *note ? KP_OK : kp_fail_nomem(err);
}
