/* compare_render.h: the pages of kprof compare. */
#ifndef KP_RENDER_COMPARE_RENDER_H
#define KP_RENDER_COMPARE_RENDER_H

#include "analysis/compare_gate.h"
#include "render/out.h"
#include "render/print.h"

struct kp_compare_page {
    const struct kp_comparison *comparison;
    const struct kp_gate *gate; /* applied; it may have no conditions */
    const struct kp_print *print;
    bool shows_all; /* every kernel and every metric that moved, not the main ones */
};

/* Text, HTML and the wiki formats. */
void kp_compare_prose(const struct kp_compare_page *page, struct kp_out *out);
void kp_compare_json(const struct kp_compare_page *page, struct kp_out *out);
void kp_compare_csv(const struct kp_compare_page *page, struct kp_out *out);

#endif
