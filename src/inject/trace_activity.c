#include "inject/trace_activity.h"

#include "cuda/refusal.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

/* From CUPTI 13.0 every thread takes a buffer of its own, so they are kept small. */
enum { BUFFER_BYTES = 1 << 20 };

static struct kp_activity_consumer the_consumer;
static atomic_bool started;
static pthread_mutex_t delivery = PTHREAD_MUTEX_INITIALIZER;

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size, size_t *record_limit) {
    int saved_errno = errno;
    *buffer = malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0; /* with none, CUPTI drops records and counts them */
    *record_limit = 0;
    errno = saved_errno;
}

static void deliver(uint8_t *buffer, size_t used) {
    const struct kp_cupti *cupti = &kp_collector.cupti;
    CUpti_Activity *record = NULL;
    CUptiResult result = CUPTI_ERROR_MAX_LIMIT_REACHED;
    pthread_mutex_lock(&delivery);
    while (used &&
           (result = cupti->cuptiActivityGetNextRecord(buffer, used, &record)) == CUPTI_SUCCESS)
        the_consumer.record(record);
    size_t dropped = 0;
    if (cupti->cuptiActivityGetNumDroppedRecords(NULL, 0, &dropped) != CUPTI_SUCCESS)
        dropped = 0;
    if (the_consumer.done)
        the_consumer.done(dropped, result != CUPTI_ERROR_MAX_LIMIT_REACHED);
    pthread_mutex_unlock(&delivery);
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used) {
    (void)context;
    (void)stream;
    (void)size;
    int saved_errno = errno;
    if (buffer && kp_collector_is_open()) {
        bool entered = kp_collector_enter();
        deliver(buffer, used);
        if (entered)
            kp_collector_leave();
    }
    free(buffer);
    errno = saved_errno;
}

enum kp_status kp_activity_start(const struct kp_activity_consumer *consumer,
                                 struct kp_error *err) {
    const struct kp_cupti *cupti = &kp_collector.cupti;
    the_consumer = *consumer;
    CUptiResult result = cupti->cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
    if (result != CUPTI_SUCCESS)
        return kp_cupti_fail(cupti, "cuptiActivityRegisterCallbacks", result, err);
    atomic_store(&started, true);
    return KP_OK;
}

void kp_activity_flush(bool forced) {
    if (!atomic_load(&started))
        return;
    /* A failure is left to the next flush: at exit the driver may be gone, which is no error. */
    (void)kp_collector.cupti.cuptiActivityFlushAll(forced ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
    deliver(NULL, 0); /* drops that came with no buffer */
}
