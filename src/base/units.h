/* units.h: between base units and the scaled ones that people read.
 *
 * A base unit is "ns", "byte", "hz", "%", a count ("cycle", "inst", "warp", "sector", "flop"...),
 * "" for a plain number, or one over another: "byte/s", "inst/cycle", "byte/block". Prefixes scale
 * by 1000. */
#ifndef KP_BASE_UNITS_H
#define KP_BASE_UNITS_H

#include <stdbool.h>

struct kp_unit {
    char name[48];
    double factor; /* a value in this unit times `factor` is the value in the base unit */
};

/* Reads a unit as exports and CUPTI spell it ("usecond", "Kbyte/block", "cycle/nsecond"): `name`
 * is its base unit. An unknown unit is its own base, with factor 1. */
struct kp_unit kp_unit_parse(const char *spelt);

/* The unit to show `value` in: "us" for 12500 ns, "Gbyte/s", "Ghz". Counts are not scaled. */
struct kp_unit kp_unit_scaled(const char *base, double value);

struct kp_number_text {
    char text[80];
};

/* For tables: no grouping, and two decimals unless the value is whole and `fraction` is false. */
struct kp_number_text kp_number_plain(double value, bool fraction);
/* For machines: the shortest digits that read back as the same double. */
struct kp_number_text kp_number_exact(double value);
/* For sentences: scaled, about three digits, with the unit: "12.5 us", "91%", "1.2 GB/s". */
struct kp_number_text kp_number_spoken(double value, const char *base);

#endif
