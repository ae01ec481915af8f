/* path_pattern.h: output names that differ between ranks and runs. */
#ifndef KP_BASE_PATH_PATTERN_H
#define KP_BASE_PATH_PATTERN_H

#include "base/error.h"

/* Expands %h (host), %p (kprof's process id), %q{VAR} (a variable), %i or %n (the lowest number
 * from 1 that names no file yet) and %%. `suffix`, unless NULL, is added when the name does not
 * already end in a report's suffix (.kprof, .ncu-rep, .nsys-rep and the like). The caller frees
 * *out. */
enum kp_status kp_path_expand(const char *pattern, const char *suffix, char **out,
                              struct kp_error *err);

/* For -i: the path if it exists, else the file that -o wrote under that name with another report
 * suffix, else the path again. The caller frees it; NULL when out of memory. */
char *kp_path_find_report(const char *path);

#endif
