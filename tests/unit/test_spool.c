/* The spool's framing and records, the plan, and the shared counts. */
#include "check.h"

#include "base/file.h"
#include "spool/frame.h"
#include "spool/plan.h"
#include "spool/reasons.h"
#include "spool/records.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct kp_error err;
static char *folder;
static char path[PATH_MAX], copy_path[PATH_MAX];

static int make_folder(void **state) {
    (void)state;
    if (kp_temp_folder(&folder, &err) != KP_OK)
        return -1;
    snprintf(path, sizeof(path), "%s/1.spool", folder);
    snprintf(copy_path, sizeof(copy_path), "%s/2.spool", folder);
    return 0;
}

static int remove_folder(void **state) {
    (void)state;
    kp_temp_remove(folder);
    return 0;
}

static struct kp_spool_writer *create(uint32_t counters) {
    struct kp_spool_writer *writer;
    KP_CHECK_OK(kp_spool_writer_create(path, counters, &writer, &err), &err);
    return writer;
}

static struct kp_spool_reader *open_reader(const char *name) {
    struct kp_spool_reader *reader;
    KP_CHECK_OK(kp_spool_reader_open(name, &reader, &err), &err);
    return reader;
}

static struct kp_spool_record next(struct kp_spool_reader *reader) {
    struct kp_spool_record record;
    KP_CHECK_OK(kp_spool_reader_next(reader, &record, &err), &err);
    return record;
}

static void put(const char *name, int flags, const void *bytes, size_t size) {
    int fd = open(name, O_WRONLY | O_CREAT | flags, 0600);
    KP_CHECK(fd >= 0 && write(fd, bytes, size) == (ssize_t)size, "cannot write %s", name);
    close(fd);
}

static void replace(const char *name, const void *bytes, size_t size) {
    unlink(name);
    put(name, 0, bytes, size);
}

static const char *const texts[] = {"first", "the second record", "", "fourth"};

/* The bytes of a spool with a record of type i + 1 for each text. */
static struct kp_buf sample(void) {
    struct kp_spool_writer *writer = create(0);
    for (uint32_t i = 0; i < KP_ARRAY_LEN(texts); i++)
        KP_CHECK_OK(kp_spool_writer_append(writer, i + 1, texts[i], strlen(texts[i]), &err), &err);
    kp_spool_writer_close(writer);
    struct kp_buf bytes = {0};
    KP_CHECK_OK(kp_file_read(path, 4096, &bytes, &err), &err);
    return bytes;
}

static size_t read_samples(struct kp_spool_reader *reader) {
    size_t count = 0;
    for (struct kp_spool_record record; (record = next(reader)).payload; count++) {
        KP_CHECK(record.type >= 1 && record.type <= 4, "type %u", record.type);
        assert_int_equal(record.size, strlen(texts[record.type - 1]));
        assert_memory_equal(record.payload, texts[record.type - 1], record.size);
        assert_int_equal((uintptr_t)record.payload % 8, 0);
    }
    return count;
}

static void checksum_is_crc32c(void **state) {
    (void)state;
    assert_int_equal(kp_crc32c("123456789", 9), 0xE3069283);
    assert_int_equal(kp_crc32c((const char[32]){0}, 32), 0x8A9136AA);
}

static void reader_follows_a_file_that_grows_byte_by_byte(void **state) {
    (void)state;
    struct kp_buf bytes = sample();
    put(copy_path, 0, "", 0);
    struct kp_spool_reader *reader = open_reader(copy_path);
    size_t count = 0, whole_moments = 0;
    for (size_t i = 0; i < bytes.length; i++) {
        put(copy_path, O_APPEND, bytes.data + i, 1);
        count += read_samples(reader);
        whole_moments += !kp_spool_reader_loss(reader).torn;
    }
    assert_int_equal(count, 4);
    assert_int_equal(whole_moments, 5); /* after the header, and after each record */
    assert_int_equal(kp_spool_reader_loss(reader).damaged, 0);
    kp_spool_reader_close(reader);
    kp_buf_free(&bytes);
}

static void any_damaged_byte_costs_at_most_its_record(void **state) {
    (void)state;
    struct kp_buf bytes = sample();
    for (size_t i = sizeof(struct kp_file_header); i < bytes.length; i++) {
        bytes.data[i] ^= 0x41;
        replace(copy_path, bytes.data, bytes.length);
        bytes.data[i] ^= 0x41;
        struct kp_spool_reader *reader = open_reader(copy_path);
        size_t count = read_samples(reader);
        uint64_t damaged = kp_spool_reader_loss(reader).damaged;
        KP_CHECK(count >= 3 && count + damaged == 4, "byte %zu: %zu records", i, count);
        kp_spool_reader_close(reader);
    }
    kp_buf_free(&bytes);
}

static void foreign_newer_and_corrupt_files_say_which(void **state) {
    (void)state;
    static const struct {
        size_t at;
        const char *says;
    } cases[] = {{0, "not a kprof spool"}, {9, "use a newer kprof"}, {12, "corrupt header"}};
    struct kp_buf bytes = sample();
    struct kp_spool_reader *reader;
    for (size_t i = 0; i < KP_ARRAY_LEN(cases); i++) {
        bytes.data[cases[i].at] ^= 1;
        replace(copy_path, bytes.data, bytes.length);
        bytes.data[cases[i].at] ^= 1;
        reader = open_reader(copy_path);
        assert_int_equal(kp_spool_reader_next(reader, &(struct kp_spool_record){0}, &err),
                         KP_ERR_INPUT);
        kp_check_holds(cases[i].says, err.message, cases[i].says);
        kp_spool_reader_close(reader);
    }
    kp_buf_free(&bytes);
    unlink(copy_path);
    assert_int_equal(mkfifo(copy_path, 0600), 0);
    assert_int_equal(kp_spool_reader_open(copy_path, &reader, &err), KP_ERR_INPUT);
}

static void counters_outlive_a_killed_writer(void **state) {
    (void)state;
    pid_t child = fork();
    if (child == 0) {
        kp_spool_writer_counters(create(3))[2] += 41;
        raise(SIGKILL);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
    struct kp_spool_reader *reader = open_reader(path);
    assert_null(next(reader).payload);
    assert_false(kp_spool_reader_loss(reader).torn);
    assert_int_equal(kp_spool_reader_counter(reader, 2), 41);
    assert_int_equal(kp_spool_reader_counter(reader, 3), 0);
    kp_spool_reader_close(reader);
}

static void writer_never_writes_to_a_reused_descriptor(void **state) {
    (void)state;
    int number = dup(STDERR_FILENO);
    close(number);
    struct kp_spool_writer *writer = create(0);
    assert_int_equal(close(number), 0);
    assert_int_equal(open(copy_path, O_WRONLY | O_CREAT, 0600), number);
    KP_CHECK_OK(kp_spool_writer_append(writer, 1, "first", 5, &err), &err);
    kp_spool_writer_close(writer);
    assert_int_equal(lseek(number, 0, SEEK_END), 0);
    close(number);
    struct kp_spool_reader *reader = open_reader(path);
    assert_int_equal(read_samples(reader), 1);
    kp_spool_reader_close(reader);
}

static void a_size_limit_loses_one_record_and_raises_no_signal(void **state) {
    (void)state;
    struct kp_spool_writer *writer = create(0);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){64, before.rlim_max});
    enum kp_status large = kp_spool_writer_append(writer, 9, (char[100]){0}, 100, &err);
    enum kp_status small = kp_spool_writer_append(writer, 1, "first", 5, &err);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_int_equal(large, KP_ERR_IO);
    assert_int_equal(small, KP_OK);
    kp_spool_writer_close(writer);
    struct kp_spool_reader *reader = open_reader(path);
    assert_int_equal(read_samples(reader), 1);
    assert_false(kp_spool_reader_loss(reader).torn);
    kp_spool_reader_close(reader);
}

static void a_record_comes_back_whole_or_is_refused(void **state) {
    (void)state;
    struct kp_record config = {
        .type = KP_RECORD_CONFIG,
        .config = {.id = -3, .passes = 9, .metrics = {texts, 4}, .image = {"\1\0\2", 3}}};
    struct kp_spool_writer *writer = create(0);
    KP_CHECK_OK(kp_record_write(writer, &config, &err), &err);
    config.config.absent_names = config.config.metrics; /* with no reasons beside them */
    KP_CHECK_OK(kp_record_write(writer, &config, &err), &err);
    kp_spool_writer_close(writer);

    struct kp_spool_reader *reader = open_reader(path);
    struct kp_spool_record raw = next(reader);
    struct kp_arena arena = {0};
    struct kp_record got;
    KP_CHECK_OK(kp_record_decode(&raw, &arena, &got, &err), &err);
    KP_CHECK(got.config.id == -3 && got.config.passes == 9, "numbers");
    kp_check_text("NULL text", got.config.chip, "");
    assert_int_equal(got.config.metrics.count, 4);
    kp_check_text("list", got.config.metrics.items[1], texts[1]);
    assert_int_equal(got.config.image.size, 3);
    assert_memory_equal(got.config.image.data, "\1\0\2", 3);
    while (raw.size-- > 0)
        assert_int_equal(kp_record_decode(&raw, &arena, &got, &err), KP_ERR_INPUT);
    raw = next(reader);
    assert_int_equal(kp_record_decode(&raw, &arena, &got, &err), KP_ERR_INPUT);
    kp_arena_free(&arena);
    kp_spool_reader_close(reader);
}

static void a_plan_comes_back_with_its_defaults(void **state) {
    (void)state;
    const char *names[] = {"scale", "regex:^gemm"};
    const struct kp_want wants[] = {{texts, 2, false, true, true},
                                    {texts + 3, 1, true, false, false}};
    const struct kp_target target = {"_Z5scalePf", 7};
    struct kp_plan plan = {.filter = {.kernel_names = {names, 2, 2},
                                      .name_base = KP_NAME_MANGLED,
                                      .devices = "1",
                                      .skip = 2,
                                      .count = 3},
                           .wants = {wants, 2, 4},
                           .targets = &target,
                           .target_count = 1,
                           .turn_ms = INT64_MAX};
    KP_CHECK_OK(kp_plan_write(folder, &plan, &err), &err);
    struct kp_arena arena = {0};
    KP_CHECK_OK(kp_plan_read(folder, &arena, &plan, &err), &err);
    kp_check_text("name", plan.filter.kernel_names.items[1], "regex:^gemm");
    kp_check_text("devices", plan.filter.devices, "1");
    assert_null(plan.filter.kernel_id);
    KP_CHECK(plan.filter.name_base == KP_NAME_MANGLED && plan.filter.skip == 2 &&
                 plan.filter.count == 3,
             "filter");
    KP_CHECK(plan.wants.count == 2 && plan.wants.pass_budget == 4 && plan.wants.items[0].typed &&
                 plan.wants.items[1].optional,
             "wants");
    kp_check_text("want", plan.wants.items[1].alternatives[0], "fourth");
    KP_CHECK(plan.target_count == 1 && plan.targets[0].invocation == 7, "targets");
    assert_int_equal(plan.drain_ms, KP_PLAN_DEFAULT_DRAIN_MS);
    assert_int_equal(plan.turn_ms, INT32_MAX);

    snprintf(path, sizeof(path), "%s/plan", folder);
    assert_int_equal(truncate(path, 200), 0);
    assert_int_equal(kp_plan_read(folder, &arena, &plan, &err), KP_ERR_INPUT);
    kp_arena_free(&arena);
}

static void counts_add_up_across_processes(void **state) {
    (void)state;
    enum { PROCESSES = 4, KEYS = 100, ROUNDS = 50 };
    struct kp_plan plan = {.filter.count = PROCESSES};
    KP_CHECK_OK(kp_plan_write(folder, &plan, &err), &err);
    struct kp_counts *counts;
    KP_CHECK_OK(kp_counts_open(folder, &counts, &err), &err);
    assert_false(kp_plan_is_done(&plan, counts));
    for (int i = 0; i < PROCESSES; i++) {
        if (fork() != 0)
            continue;
        for (uint64_t n = 0; n < KEYS * ROUNDS; n++) /* every key wants the same entry */
            ++*kp_counts_keyed(counts, n % KEYS * KP_COUNTS_KEYS);
        counts->finished++;
        _exit(0);
    }
    while (wait(NULL) > 0) {
    }
    for (uint64_t key = 0; key < KEYS; key++)
        assert_int_equal(*kp_counts_keyed(counts, key * KP_COUNTS_KEYS), PROCESSES * ROUNDS);
    assert_true(kp_plan_is_done(&plan, counts));
    plan.filter_mode = KP_FILTER_PER_GPU;
    assert_false(kp_plan_is_done(&plan, counts));
    kp_counts_close(counts);
}

static void every_reason_has_its_own_name_and_a_text(void **state) {
    (void)state;
    for (enum kp_reason reason = 1; reason < KP_REASON_COUNT; reason++) {
        KP_CHECK(kp_reason_name(reason) && kp_reason_text(reason), "reason %d", reason);
        assert_int_equal(kp_reason_from_name(kp_reason_name(reason)), reason);
        assert_int_equal(strcmp(kp_reason_outcome(reason), "filtered") == 0,
                         strncmp(kp_reason_text(reason), "--", 2) == 0);
    }
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(checksum_is_crc32c),
        IN_FOLDER(reader_follows_a_file_that_grows_byte_by_byte),
        IN_FOLDER(any_damaged_byte_costs_at_most_its_record),
        IN_FOLDER(foreign_newer_and_corrupt_files_say_which),
        IN_FOLDER(counters_outlive_a_killed_writer),
        IN_FOLDER(writer_never_writes_to_a_reused_descriptor),
        IN_FOLDER(a_size_limit_loses_one_record_and_raises_no_signal),
        IN_FOLDER(a_record_comes_back_whole_or_is_refused),
        IN_FOLDER(a_plan_comes_back_with_its_defaults),
        IN_FOLDER(counts_add_up_across_processes),
        cmocka_unit_test(every_reason_has_its_own_name_and_a_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
