/* A section file. */
#include "fuzz_library.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_library((const char *)data, size);
    return 0;
}
