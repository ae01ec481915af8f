# For the renderers' tests, with ../invented.csv, whose figures are made up. It has one of each
# thing that a page can draw, so that the tests do not depend on the shipped sections' wording.
id: Probe
title: Probe Figures
about: Figures for tests.

metrics:
  probe_hits: {first_of: probe__hits.pct, unit: "%", range: [0, 100], about: Lookups that hit.}
  probe_bytes: {first_of: probe__bytes.sum, unit: byte, about: Bytes that the probe saw.}
  probe_floor: {first_of: probe__absent.pct, at_least: probe__waste.pct, unit: "%"}

rows:
  - {label: Probe Time, metric: duration}
  - {label: Probe Bytes, metric: probe_bytes}
  - {label: Probe Hits, metric: probe_hits}
  - {label: Probe Ratio, metric: probe__small.ratio}
  - {label: Probe Floor, metric: probe_floor}

tables:
  - {title: Further probes, rows: [{label: Probe Waste, metric: probe__waste.pct}]}

charts:
  - kind: bars
    id: probe_bars
    title: Probe bars
    full_scale: 100
    rows: [{label: Wasted, metric: probe__waste.pct}]
  - kind: roofline
    id: probe_roofline
    title: Probe roofline
    work: [{name: FP32, rate: probe__flop_rate.sum, peak: 10000000000000}]
    levels: [{name: DRAM, rate: 100000000000, peak: 1000000000000}]
  - kind: flow
    id: probe_flow
    title: Probe traffic
    stages: [{name: SM}, {name: L2, hit: probe_hits, read: probe_bytes, written: probe_bytes / 2}]
  - kind: curve
    id: probe_curve
    title: Probe curve
    x: {label: Threads, unit: thread, from: 32, to: 1024, step: 32, current: launch.block_threads}
    y: {label: Share, unit: "%", value: "min(100, x / 4)"}

rules:
  - id: probe_first
    title: First probe
    when: probe__waste.pct > 10
    gain: 94
    say: "{probe__waste.pct} is wasted in {launch.kernel}."
    try: Waste less.
    cases: &cases
      - {given: {probe__waste.pct: 48}, fires: true}
      - {given: {probe__waste.pct: 0}, fires: false}
  - {id: probe_second, when: probe__waste.pct > 10, gain: 93, say: Second., cases: *cases}
  - {id: probe_third, when: probe__waste.pct > 10, gain: 92, severity: warning, say: Third.,
     title: Third probe, cases: *cases}
  - {id: probe_fourth, when: probe__waste.pct > 10, gain: 91, say: Fourth., cases: *cases}
