#include "report/source.h"

#include "base/names.h"

#include <string.h>

static int compare_to_metric(const void *name, const void *metric) {
    return strcmp(name, ((const struct kp_metric *)metric)->name);
}

size_t kp_source_find_metric(const struct kp_source *source, const char *name) {
    if (source->metric_count == 0)
        return KP_NONE;
    const struct kp_metric *found =
        bsearch(name, source->metrics, source->metric_count, sizeof(*found), compare_to_metric);
    return found ? (size_t)(found - source->metrics) : KP_NONE;
}

void kp_source_close(struct kp_source *source) {
    if (source)
        source->ops->close(source);
}
