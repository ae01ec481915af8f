#include "fuzz_frames.h"

#include "spool/plan.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_frame(fuzz_file("plan", data, 0), data, size);
    struct kp_arena arena = {0};
    struct kp_plan plan;
    struct kp_error err;
    if (kp_plan_read(fuzz_folder, &arena, &plan, &err) == KP_OK) {
        for (size_t i = 0; i < plan.wants.count; i++)
            fuzz_touch(plan.wants.items[i].alternatives[0]);
        for (size_t i = 0; i < plan.target_count; i++)
            fuzz_touch(plan.targets[i].kernel);
        fuzz_touch(plan.strategy);
        struct kp_filter *filter;
        if (kp_filter_compile(&plan.filter, &filter, &err) == KP_OK)
            kp_filter_free(filter);
        if (plan.mode < KP_MODE_PROFILE || plan.mode > KP_MODE_SAMPLE || plan.drain_ms <= 0)
            abort();
    }
    kp_arena_free(&arena);
    return 0;
}
