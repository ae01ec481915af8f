/* SQLite files that are no reports, such as nsys exports. */
#include "sources.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (kp_store_kind_of(data, size) != KP_STORE_FOREIGN)
        return -1;
    fuzz_source(data, size);
    return 0;
}
