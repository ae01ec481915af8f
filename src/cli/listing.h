/* listing.h: the tables that --list-sets, --list-sections, --list-rules and --list-metrics print.
 */
#ifndef KP_CLI_LISTING_H
#define KP_CLI_LISTING_H

#include "analysis/library.h"
#include "cli/options.h"
#include "render/print.h"

#include <stdio.h>

/* --section-folder, for a command whose settings hold a kp_strings. */
extern const struct kp_option_group kp_folder_group;

typedef enum kp_status kp_lister(const struct kp_library *library, const struct kp_print *print,
                                 FILE *out, struct kp_error *err);

kp_lister kp_list_sets, kp_list_sections, kp_list_rules, kp_list_metrics;

#endif
