id: SpeedOfLight
title: GPU Speed Of Light Throughput
also: [GPU Speed Of Light]
order: 10
about: How close the kernel comes to the limits of the SMs and of the memory system.
# These cost no further pass, and let the verdict and findings of `basic` say more.
collect: [dram_bandwidth, dram_peak, atomic_unit_percent_max, sm_active_cycles_max]

rows:
  - {label: Duration, metric: duration}
  - {label: Elapsed Cycles, metric: elapsed_cycles}
  - {label: Compute (SM) Throughput, metric: compute_percent,
     also: ["Compute (SM) [%]", "SM [%]", SOL SM, Compute Throughput]}
  - {label: Memory Throughput, metric: memory_percent, also: ["Memory [%]", SOL Memory]}
  - {label: DRAM Throughput, metric: dram_percent, also: [SOL DRAM, SOL FB]}
  - {label: L1/TEX Cache Throughput, metric: l1_percent, also: [SOL L1/TEX Cache, SOL TEX]}
  - {label: L2 Cache Throughput, metric: l2_percent, also: [SOL L2 Cache, SOL L2]}
  - {label: SM Active Cycles, metric: sm_active_cycles}
  - {label: SM Frequency, metric: sm_frequency}
  - {label: DRAM Frequency, metric: dram_frequency, also: [Memory Frequency]}

tables:
  - {title: Compute throughput breakdown, family: compute_unit, constituents: true, limit: 5}
  - {title: Memory throughput breakdown, family: memory_unit, constituents: true, limit: 5}

charts:
  - kind: bars
    id: units
    title: Busiest units
    about: Each unit's work as a share of what it could have done in the same time.
    family: busiest_unit
    limit: 6
    full_scale: 100

metrics:
  short_kernel_ns:
    formula: 5000
    unit: ns
    about: A launch itself costs a few microseconds, so tuning a kernel this short gains little.
  memory_name:
    about: The busiest part of the memory system, for sentences.
    say:
      one_of:
        - {when: memory_unit_known and memory_unit.id == 'dram', say: DRAM}
        - {when: memory_unit_known, say: "the {memory_unit.label}"}
        - the memory system
  compute_name:
    about: The busiest part of the SM, for sentences.
    say: {when: compute_unit_known, say: "the {compute_unit.label}", else: the SM}
  arithmetic_note:
    about: How much arithmetic a memory-bound kernel does, as a sentence.
    say:
      one_of:
        - when: has(exact(compute_percent)) and compute_unit_known and math_unit.count > 1
          say: "No arithmetic pipe is above {ceil(math_unit):%}."
        - {when: has(compute_percent), say: "Compute reaches {compute_percent}."}
        - Compute throughput was not collected.
  memory_note:
    about: What keeps the busiest part of the memory system busy, as a sentence.
    say:
      one_of:
        - when: not coalesce(memory_unit_known, false)
          say: "The memory system reaches {memory_percent} of its peak."
        - when: memory_unit.id == 'dram' and abs(dram_percent_by_bytes - memory_percent) < 3
          say: "DRAM moves {peek(dram_bandwidth):byte/s} of a possible {peek(dram_peak):byte/s}."
        - {when: "memory_unit.id == 'dram'", say: DRAM bandwidth is the limit.}
        - {when: "memory_unit.id == 'lsu'", say: "{lsu_note}"}
        - {when: mostly_shared, say: Shared-memory traffic is most of what keeps L1 busy.}
        - when: memory_unit.id == 'l1' and peek(shared_pipe_load) < memory_percent / 2
          say: Global and local accesses are most of what keeps L1 busy.
        - when: memory_unit.id == 'l1'
          say: The limit is L1, which serves both global and shared accesses.
        - when: contains(memory_unit.metric, 'atomic')
          say: Atomics are what keeps L2 busy.
        - when: contains(memory_unit.metric, 'sysmem')
          say: Reads from host memory are what keeps L2 busy.
        - when: contains(memory_unit.metric, 'xbar2')
          say: The limit is the link that carries stores and requests from the SMs to L2.
        - The limit is the traffic between the SMs and L2.
  mostly_shared:
    formula: memory_unit.id == 'l1' and shared_pipe_load >= memory_percent / 2
    collect: false
    about: Whether L1 is the busiest level, and mostly because of shared memory.
  issues_mostly_fp32:
    formula: >-
      compute_unit_known and compute_unit.id == 'issue' and launch.cc >= 86
      and compute_unit.fp32 >= 0.85 * compute_unit
    about: >-
      Whether the issue stage leads only because of FP32 work. From compute capability 8.6 the FMA
      pipe takes an instruction in every cycle, so it fills together with the issue stage.
  lsu_note:
    about: What a busy load/store pipe means, as a sentence.
    say: The limit is the number of load and store instructions, not the bytes that they move.
  memory_advice:
    about: What to try in a memory-bound kernel.
    say:
      one_of:
        - when: not coalesce(memory_unit_known, false)
          say: "Move fewer bytes. To see which level is the limit, run {command_basic}"
        - when: contains(memory_unit.metric, 'atomic')
          say: Combine updates within each warp or block, and issue one atomic for all of them.
        - when: contains(memory_unit.metric, 'sysmem')
          say: Copy or prefetch the data to device memory before the launch.
        - when: mostly_shared
          say: >-
            Use shared memory less. Remove any bank conflicts, and reuse each value from
            registers several times.
        - "{memory_unit.try}"
  debug_advice:
    about: What to try in a debug build, whatever its verdict.
    say: This looks like a debug build, so the verdict says little. Rebuild without -G first.
  command_basic:
    about: The command that collects a verdict.
    say:
      - "`kprof --set basic"
      - {when: "contains(run.replay_mode, 'application')", say: --replay-mode application}
      - {when: "run.cache_control == 'none'", say: --cache-control none}
      - {when: has(run.filters), say: "{run.filters}"}
      - "{coalesce(if(run.origin == 'imported', na, run.command), 'APP')}`"

verdict:
  rules:
    - when: has(launch.skipped) and not has(busiest_percent)
      bound: unknown
      title: No verdict
      say:
        - when: launch.skipped in ('no-range', 'extra-ranges', 'bad-counters', 'error')
          say: This launch's counters were lost.
          else: This launch was not replayed, so it has no counters.
        - one_of:
            - {when: launch.communicates, say: It waits for another GPU.}
            - {when: "launch.skipped == 'denied'", say: This user may not read them.}
            - {when: "launch.skipped == 'counters-busy'", say: Another tool holds them.}
            - {when: "launch.skipped == 'graph'", say: It ran inside a CUDA graph.}
            - {when: "launch.skipped == 'during-capture'", say: A graph was being captured.}
            - {when: "launch.skipped == 'memory'", say: There was no room to back up its memory.}
            - {when: "launch.skipped == 'busy'", say: Earlier GPU work did not finish in time.}
            - {when: "launch.skipped == 'green-context'", say: It ran in a green context.}
            - {when: "launch.skipped == 'legacy-launch'", say: It used cuLaunch or cuLaunchGrid.}
            - {when: "launch.skipped == 'unsupported'", say: This GPU and CUPTI give none.}
            - {when: "launch.skipped == 'no-range'", say: CUPTI returned none.}
            - {when: "launch.skipped == 'extra-ranges'", say: Other kernels were counted with it.}
            - {when: "launch.skipped == 'bad-counters'", say: They could not be trusted.}
            - {when: "launch.skipped == 'error'", say: A driver or CUPTI call failed.}
            - {when: "launch.skipped == 'not-reached'", say: The second run of --top missed it.}
            - "The reason recorded is {launch.skipped}."
      try:
        one_of:
          - when: launch.communicates
            say: Use kprof trace to see how it overlaps with other work.
          - when: launch.skipped in ('graph', 'during-capture')
            say: Switch the program's CUDA graphs off while profiling.
          - when: launch.skipped == 'memory'
            say: Use --replay-mode application, or a smaller input.
          - when: launch.skipped == 'busy'
            say: Raise --drain-timeout.
          - when: launch.skipped == 'green-context'
            say: Use an ordinary context while profiling, or CUPTI 13.3 or later.
          - when: launch.skipped == 'legacy-launch'
            say: Launch it with cuLaunchKernel.
          - when: launch.skipped in ('denied', 'counters-busy', 'unsupported')
            say: Run kprof doctor for the remedy, and then profile again.
          - "See the run's warnings, and kprof explain {launch.skipped}"

    - when: launch.communicates
      bound: unknown
      title: No verdict
      provisional: false
      say: It waits for another GPU, so its counters cover that wait as well as its own work.
      try: Use kprof trace to see how it overlaps with other work.

    - when: >-
        not (has(compute_percent) and has(memory_percent))
        and not coalesce(busiest_percent >= saturated_percent, false)
      bound: unknown
      title: No verdict
      provisional: false
      say:
        - one_of:
            - when: impossible(compute_percent) or impossible(memory_percent)
              say: A throughput is above the hardware's peak, so it cannot be trusted.
            - when: has(compute_percent)
              say: >-
                Compute reaches {compute_percent} of its peak, but memory throughput is missing.
            - when: has(memory_percent)
              say: "Memory reaches {memory_percent} of its peak, but compute throughput is missing."
            - Compute and memory throughput were not collected.
        - when: not has(memory_percent) and has(dram_percent_by_bytes)
          say: >-
            DRAM moves {peek(dram_bandwidth):byte/s}, which is {dram_percent_by_bytes} of its peak.
      try: "For a verdict, run {command_basic}"

    # A lower bound that leaves out DRAM, as under MIG, would call a streaming copy latency-bound.
    - when: >-
        not has(exact(memory_percent)) and not has(peek(dram_percent))
        and not has(peek(memory_unit.dram)) and busiest_percent < saturated_percent
      bound: unknown
      title: No verdict
      provisional: false
      say: DRAM throughput is missing, and none of the units that were measured is saturated.
      try: "On a whole GPU, and not a MIG instance, run {command_basic}"

    - when: busiest_percent < busy_percent
      bound: latency
      title: Latency-bound
      unit: busiest_unit
      unit_when: busiest_unit_known
      percent: busiest_percent
      say:
        - one_of:
            - when: l1_path_percent >= saturated_percent
              say: >-
                On Turing two SMs share L1's data path, and together they keep it {l1_path_percent}
                busy.
            - {when: busiest_unit_known, say: No unit is near its limit.}
            - "No unit is near its limit: the busiest reaches {busiest_percent}."
        - one_of:
            - when: l1_path_percent >= saturated_percent
              say: That is what the warps wait for.
            - {when: peek(waves) < 1, say: The grid does not fill the GPU.}
            - when: peek(stall) >= 30
              say: "Warps spend {peek(stall)} of their time waiting {peek(stall.waiting)}."
            - Most of the time goes on waiting.
      try:
        one_of:
          - {when: is_debug_build, say: "{debug_advice}"}
          - when: l1_path_percent >= saturated_percent
            say: Give L1 less to do. Remove bank conflicts, and coalesce global accesses.
          - when: duration < short_kernel_ns
            say: >-
              At {duration}, the launch costs about as much as the work. Fuse it with its
              neighbours, batch its inputs, or launch it from a CUDA graph.
          - when: peek(waves) < 1
            say: Give the GPU more to do at once, with more threads or a larger batch.
          - when: has(peek(stall))
            say: Shorten the waits, or overlap them with more warps or more independent work.
          - >-
            Shorten the waits, or overlap them with more warps. --set full shows what the warps
            wait for.

    # The load/store pipe counts towards compute throughput, but it is memory work.
    - when: >-
        compute_unit.id == 'lsu' and compute_unit_known
        and (not has(memory_percent) or compute_percent >= memory_percent - 0.5
             or memory_percent < saturated_percent
                and memory_percent - compute_percent < balanced_points)
      bound: memory
      title: Memory-bound
      unit: compute_unit
      percent: compute_percent
      saturated: compute_percent >= saturated_percent
      say:
        - "{lsu_note}"
        - when: memory_percent > compute_percent + 0.5
          say: "{memory_name:^} reaches {memory_percent}."
          else: "{arithmetic_note}"
      try: {when: is_debug_build, say: "{debug_advice}", else: "{compute_unit.try}"}

    - when: >-
        busiest_percent < saturated_percent
        and abs(compute_percent - memory_percent) < balanced_points
      bound: balanced
      title: Balanced
      unit: busiest_unit
      unit_when: busiest_unit_known
      percent: busiest_percent
      say: >-
        {compute_name:^} reaches {compute_percent} of its peak, and {memory_name}
        {memory_percent}. Neither is the limit alone.
      try:
        when: is_debug_build
        say: "{debug_advice}"
        else: Cut both instructions and memory traffic; easing one leaves the other in the way.

    - when: not has(compute_percent) or memory_percent >= compute_percent
      bound: memory
      title: Memory-bound
      unit: memory_unit
      unit_when: memory_unit_known
      percent: memory_percent
      saturated: memory_percent >= saturated_percent
      say: "{memory_note} {arithmetic_note}"
      try: {when: is_debug_build, say: "{debug_advice}", else: "{memory_advice}"}

    - bound: compute
      title: Compute-bound
      unit: compute_unit
      unit_when: compute_unit_known
      percent: compute_percent
      saturated: compute_percent >= saturated_percent
      say:
        - one_of:
            - when: issues_mostly_fp32
              say: The limit is the number of instructions, and most of them are FP32 arithmetic.
            - when: compute_unit_known and compute_unit.id == 'issue' and not has(compute_unit.fp32)
              say: The limit is the number of instructions, which may be FP32 work or overhead.
            - {when: compute_unit_known, say: "The limit is {compute_unit.work}."}
            - "The SM reaches {compute_percent} of its peak."
        - when: has(memory_percent)
          say: "Memory reaches {memory_percent}."
          else: Memory throughput was not collected.
      try:
        one_of:
          - {when: is_debug_build, say: "{debug_advice}"}
          - when: issues_mostly_fp32
            say: Little overhead is left. Do less arithmetic, or move it to the tensor cores.
          - {when: compute_unit_known, say: "{compute_unit.try}"}
          - "Run fewer instructions. To see which pipe is the limit, run {command_basic}"

  cases:
    - name: a collective in an export
      given: {compute_percent: 2, memory_percent: 3, launch.communicates: true}
      bound: unknown
      says: waits for another GPU
    - name: a streaming copy
      given: {compute_percent: 12, memory_percent: 91, memory_unit.dram: 91}
      bound: memory
      saturated: true
      unit: dram
    - name: memory leads without being saturated
      given: {compute_percent: 30, memory_percent: 70, memory_unit.l2: 70}
      bound: memory
      saturated: false
      unit: l2
    - name: a chain of multiply-adds
      given: {compute_percent: 95, memory_percent: 2, compute_unit.fp32: 95}
      bound: compute
      saturated: true
      unit: fp32
    - name: the same where the FMA pipe is as wide as the issue stage
      given: {compute_percent: 97, memory_percent: 2, compute_unit.issue: 97,
              compute_unit.fp32: 95, launch.cc: 90}
      bound: compute
      says: FP32 arithmetic
    - name: saturation wins over balance
      given: {compute_percent: 82, memory_percent: 78, compute_unit.tensor: 82}
      bound: compute
      saturated: true
      unit: tensor
    - name: close together
      given: {compute_percent: 65, memory_percent: 58, compute_unit.issue: 65}
      bound: balanced
      unit: issue
    - name: ten points apart is not balanced
      given: {compute_percent: 70, memory_percent: 60}
      bound: compute
      says: which pipe
    - name: a naive matrix multiply
      given: {compute_percent: 72, memory_percent: 72, compute_unit.lsu: 72, memory_unit.lsu: 72}
      bound: memory
      saturated: false
      unit: lsu
    - name: the same from the totals of a details page
      given: {sm__throughput.avg.pct_of_peak_sustained_elapsed: 72.31, dram_percent: 5,
              gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed: 72.31}
      bound: memory
      unit: lsu
    - name: totals that agree by chance
      given: {sm__throughput.avg.pct_of_peak_sustained_elapsed: 72.31, dram_percent: 72.31,
              gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed: 72.31}
      bound: balanced
    - name: a busy load/store pipe does not hide saturated DRAM
      given: {compute_percent: 85, memory_percent: 90, compute_unit.lsu: 85, memory_unit.dram: 90}
      bound: memory
      unit: dram
    - name: both under 60
      given: {compute_percent: 59.9, memory_percent: 40}
      bound: latency
    - name: Turing's shared L1 data path
      given: {compute_percent: 23, memory_percent: 46, launch.cc: 75,
              l1tex__data_pipe_lsu_wavefronts.avg.pct_of_peak_sustained_elapsed: 46}
      bound: latency
      says: 92% busy
    - name: a tiny kernel
      given: {compute_percent: 1, memory_percent: 1, duration: 2000}
      bound: latency
      says: CUDA graph
    - name: the level is not guessed
      given: {compute_percent: 20, memory_percent: 85, memory_unit.dram: 10}
      bound: memory
      says: The memory system
    - name: constituents alone
      given: {compute_unit.issue: 20, memory_unit.dram: 70}
      bound: memory
      provisional: true
    - name: bytes alone show saturated DRAM
      given: {dram_bandwidth: 9e11, dram_peak: 1e12}
      bound: memory
      saturated: true
      provisional: true
      unit: dram
    - name: bytes alone do not show that nothing is busy
      given: {compute_percent: 20, dram_bandwidth: 3e11, dram_peak: 1e12}
      bound: unknown
    - name: one side only
      given: {compute_percent: 79}
      bound: unknown
      says: kprof --set basic
    - name: an impossible throughput
      given: {compute_percent: 20,
              gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed: 300}
      bound: unknown
      says: cannot be trusted
    - name: the next busiest unit does not stand in for an impossible one
      given: {compute_percent: 20, memory_unit.l2: 30,
              gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed: 300}
      bound: unknown
    - name: DRAM was not measured
      given: {compute_percent: 14, memory_unit.l2: 48}
      bound: unknown
      says: DRAM throughput is missing
    - name: a saturated unit needs no DRAM figure
      given: {compute_percent: 94, memory_unit.l2: 2}
      bound: compute
    - name: only timed
      given: {launch.skipped: denied}
      bound: unknown
      says: kprof doctor
    - name: doctor cannot help a green context
      given: {launch.skipped: green-context}
      bound: unknown
      says: ordinary context
    - name: replayed in vain
      given: {launch.skipped: extra-ranges}
      bound: unknown
      says: counters were lost
    - name: nothing
      given: {}
      bound: unknown
