/* Prints one metric for each launch in a report.
 *
 *     cc read_report.c $(pkg-config --cflags --libs kprof-report) -o read_report
 *     ./read_report run.kprof dram__bytes_read.sum
 */
#include <kprof/report.h>

#include <stdio.h>

static enum kprof_status print_launch(struct kprof_report *report, size_t index, const char *metric,
                                      struct kprof_error *error) {
    const struct kprof_launch *launch;
    struct kprof_value value;
    enum kprof_status status = kprof_report_launch(report, index, &launch, error);
    if (status == KPROF_OK)
        status = kprof_report_value(report, index, metric, &value, error);
    if (status != KPROF_OK)
        return status;
    printf("%lld\t%s\t", (long long)launch->id, launch->function);
    if (value.missing)
        printf("n/a (%s)\n", value.missing);
    else if (value.text)
        printf("%s\n", value.text);
    else
        printf("%.15g\n", value.number);
    return KPROF_OK;
}

int main(int argc, char **argv) {
    if (argc < 2 || argc > 3) {
        fprintf(stderr, "usage: read_report REPORT [METRIC]\n");
        return 2;
    }
    const char *metric = argc > 2 ? argv[2] : "gpu__time_duration.sum";
    struct kprof_report *report;
    struct kprof_error error;
    enum kprof_status status = kprof_report_open(argv[1], &report, &error);
    if (status == KPROF_OK)
        printf("# %s (%s)\n", metric, kprof_report_origin(report));
    for (size_t i = 0; status == KPROF_OK && i < kprof_report_launch_count(report); i++)
        status = print_launch(report, i, metric, &error);
    kprof_report_close(report);
    if (status != KPROF_OK)
        fprintf(stderr, "read_report: %s\n", error.message);
    return status == KPROF_OK ? 0 : 1;
}
