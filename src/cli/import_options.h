/* import_options.h: the options of every command that reads an export. */
#ifndef KP_CLI_IMPORT_OPTIONS_H
#define KP_CLI_IMPORT_OPTIONS_H

#include "cli/options.h"
#include "import/import.h"

/* Its settings are a struct kp_import_options. */
extern const struct kp_option_group kp_import_group;

#endif
