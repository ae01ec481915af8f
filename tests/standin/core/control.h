/* control.h: what the test program may ask of the stand-in beyond the driver API. */
#ifndef STANDIN_CONTROL_H
#define STANDIN_CONTROL_H

#include <stdbool.h>

/* Calls made from this range of code are the application's; all others are the tool's. */
void standin_set_app(const void *start, const void *end);
/* Presents the application's calls as the CUDA runtime's. */
void standin_set_runtime(bool on);
unsigned long standin_call_count(const char *function);
void standin_release_kernels(void);
/* Call before exit(). */
void standin_exiting(void);

#endif
