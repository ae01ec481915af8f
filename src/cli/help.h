/* help.h: the help text, drawn from the option tables. */
#ifndef KP_CLI_HELP_H
#define KP_CLI_HELP_H

#include "cli/command.h"

#include <stdio.h>

void kp_help_print(FILE *out, const struct kp_command *command, bool with_rare_options);

/* "kprof trace", or just "kprof" for the command that runs when no other is named. */
struct kp_spelling {
    char text[192];
} kp_command_spelling(const struct kp_command *command);

/* "-k, --kernel-name NAME". */
struct kp_spelling kp_option_spelling(const struct kp_option *option);

/* Gives the lines of a usage or examples text in turn. False at its end, or for NULL. */
bool kp_help_next_line(const char **text, const char **line, int *length);

#endif
