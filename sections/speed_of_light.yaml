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
     also: ["Compute (SM) [%]", "SM [%]", SOL SM]}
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
  busiest_name:
    about: The busiest unit of all, for sentences.
    say:
      when: memory_percent >= compute_percent or not has(compute_percent)
      say: "{memory_name}"
      else: "{compute_name}"
  arithmetic_note:
    about: How much arithmetic a memory-bound kernel does, as a sentence.
    say:
      one_of:
        - when: has(exact(compute_percent)) and compute_unit_known and math_unit.count > 1
          say: "No arithmetic pipe is above {math_unit}."
        - {when: has(compute_percent), say: "Compute reaches {compute_percent}."}
        - Compute throughput was not collected.
  memory_note:
    about: What keeps the busiest part of the memory system busy, as a sentence.
    say:
      one_of:
        - when: not coalesce(memory_unit_known, false)
          say: "The memory system reaches {memory_percent} of its peak."
        - when: memory_unit.id == 'dram' and has(peek(dram_bandwidth))
          say: "DRAM reaches {memory_percent} of its peak, moving {peek(dram_bandwidth):byte/s}."
        - when: memory_unit.id == 'lsu'
          say: "{lsu_note}"
        - when: memory_unit.id == 'l1' and peek(shared_pipe_load) >= memory_percent / 2
          say: "The L1 cache reaches {memory_percent} of its peak, mostly for shared memory."
        - when: contains(memory_unit.metric, 'atomic')
          say: "The L2 cache's atomic units reach {memory_percent} of their peak."
        - when: contains(memory_unit.metric, 'sysmem')
          say: "Reads from host memory take the L2 cache to {memory_percent} of its peak."
        - "{memory_name:^} reaches {memory_percent} of its peak."
  lsu_note:
    about: What a busy load/store pipe means, as a sentence.
    say: >-
      The load/store pipe reaches {busiest_unit.lsu} of its peak: the limit is the number of memory
      instructions, not bytes.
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
        - when: memory_unit.id == 'l1' and peek(shared_pipe_load) >= memory_percent / 2
          say: >-
            Use shared memory less: remove any bank conflicts, and reuse each value from
            registers several times.
        - "{memory_unit.try}"
  command_basic:
    about: The command that collects a verdict.
    say: "kprof --set basic {coalesce(if(run.origin == 'imported', na, run.command), 'APP')}"

verdict:
  rules:
    - when: has(launch.skipped) and not has(busiest_percent)
      bound: unknown
      title: No verdict
      say: "This launch was timed but not replayed ({launch.skipped}), so it has no counters."
      try: "`kprof explain {launch.skipped}` says why, and what can be done."

    - when: >-
        not (has(compute_percent) and has(memory_percent))
        and not coalesce(busiest_percent >= saturated_percent, false)
      bound: unknown
      title: No verdict
      provisional: false
      say:
        - one_of:
            - when: why(compute_percent) == 'denied'
              say: The driver denied access to the counters that a verdict needs.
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
      try:
        when: why(compute_percent) == 'denied'
        say: "Run kprof doctor for the remedy, and then {command_basic}"
        else: "For a verdict, run {command_basic}"

    - when: busiest_percent < busy_percent
      bound: latency
      title: Latency-bound
      unit: busiest_unit
      unit_when: busiest_unit_known
      percent: busiest_percent
      say:
        - "No unit is near its limit: the busiest, {busiest_name}, reaches {busiest_percent}."
        - one_of:
            - {when: peek(waves) < 1, say: The grid does not fill the GPU.}
            - when: peek(stall) >= 30
              say: "Warps spend {peek(stall)} of their time waiting {peek(stall.waiting)}."
            - Most of the time goes on waiting.
      try:
        one_of:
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
      try: "{compute_unit.try}"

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
      try: Cut both instructions and memory traffic; easing one leaves the other in the way.

    - when: not has(compute_percent) or memory_percent >= compute_percent
      bound: memory
      title: Memory-bound
      unit: memory_unit
      unit_when: memory_unit_known
      percent: memory_percent
      saturated: memory_percent >= saturated_percent
      say: "{memory_note} {arithmetic_note}"
      try: "{memory_advice}"

    - bound: compute
      title: Compute-bound
      unit: compute_unit
      unit_when: compute_unit_known
      percent: compute_percent
      saturated: compute_percent >= saturated_percent
      say:
        - "{compute_name:^} reaches {compute_percent} of its peak."
        - when: has(memory_percent)
          say: "Memory reaches {memory_percent}."
          else: Memory throughput was not collected.
      try:
        when: compute_unit_known
        say: "{compute_unit.try}"
        else: "Run fewer instructions. To see which pipe is the limit, run {command_basic}"

  cases:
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
    - name: a busy load/store pipe does not hide saturated DRAM
      given: {compute_percent: 85, memory_percent: 90, compute_unit.lsu: 85, memory_unit.dram: 90}
      bound: memory
      unit: dram
    - name: both under 60
      given: {compute_percent: 59.9, memory_percent: 40}
      bound: latency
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
    - name: nothing
      given: {}
      bound: unknown
