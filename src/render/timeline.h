/* timeline.h: the HTML page of a trace. Only src/render includes this. */
#ifndef KP_RENDER_TIMELINE_H
#define KP_RENDER_TIMELINE_H

#include "render/trace_page.h"

/* The whole page. */
enum kp_status kp_timeline_write_page(struct kp_out *out, const struct kp_trace_page *page,
                                      struct kp_error *err);

/* Between its files. */

/* The events as data for web/timeline_data.js, after a note of whatever had to be merged or left
 * out to keep the page small. */
enum kp_status kp_timeline_write_data(struct kp_out *out, const struct kp_trace_page *page,
                                      struct kp_error *err);

/* The two figures that need no script. */
enum kp_status kp_timeline_write_overview(struct kp_out *out, const struct kp_trace_page *page,
                                          struct kp_error *err);
void kp_timeline_write_flame(struct kp_out *out, const struct kp_trace_stats *stats);

/* The share of a device's span in which it had work, as the table of GPU use gives it. */
static inline double kp_timeline_busy_percent(const struct kp_device_stats *device) {
    double span_ns = (double)device->busy_ns + (double)device->idle_ns;
    return span_ns > 0 ? 100 * (double)device->busy_ns / span_ns : NAN;
}

#endif
