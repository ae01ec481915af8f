/* listing.h: the tables that --list-sets, --list-sections, --list-rules and --list-metrics print.
 */
#ifndef KP_CLI_LISTING_H
#define KP_CLI_LISTING_H

#include "analysis/library.h"
#include "cli/options.h"

#include <stdio.h>

/* --section-folder, for a command whose settings hold a kp_strings. */
extern const struct kp_option_group kp_folder_group;

enum kp_status kp_list_sets(const struct kp_library *library, FILE *out, struct kp_error *err);
enum kp_status kp_list_sections(const struct kp_library *library, FILE *out, struct kp_error *err);
enum kp_status kp_list_rules(const struct kp_library *library, FILE *out, struct kp_error *err);
enum kp_status kp_list_metrics(const struct kp_library *library, FILE *out, struct kp_error *err);

#endif
