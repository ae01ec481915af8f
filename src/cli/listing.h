/* listing.h: the tables that --list-sets, --list-sections, --list-rules and --list-metrics print. */
#ifndef KP_CLI_LISTING_H
#define KP_CLI_LISTING_H

#include "analysis/library.h"

#include <stdio.h>

enum kp_status kp_list_sets(const struct kp_library *library, FILE *out, struct kp_error *err);
enum kp_status kp_list_sections(const struct kp_library *library, FILE *out, struct kp_error *err);
enum kp_status kp_list_rules(const struct kp_library *library, FILE *out, struct kp_error *err);
enum kp_status kp_list_metrics(const struct kp_library *library, FILE *out, struct kp_error *err);

#endif
