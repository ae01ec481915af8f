id: WarpStateStats
title: Warp State Statistics
order: 55
about: >-
  What warps wait for between instructions. Waiting costs time only when no other warp is ready.

rows:
  - {label: Warp Cycles Per Issued Instruction, metric: warp_cycles_per_issue}
  - label: Warp Cycles Per Executed Instruction
    metric: smsp__average_warps_active_per_inst_executed.ratio
    unit: cycle
    about: The same for each executed instruction. It is larger if some are issued twice.
  - {label: Avg. Active Threads Per Warp, metric: active_threads}
  - {label: Avg. Not Predicated Off Threads Per Warp, metric: working_threads}

labels:
  Selected: smsp__average_warps_issue_stalled_selected_per_issue_active.ratio
  Stall Barrier: smsp__average_warps_issue_stalled_barrier_per_issue_active.ratio
  Stall Branch Resolving: smsp__average_warps_issue_stalled_branch_resolving_per_issue_active.ratio
  Stall Dispatch Stall: smsp__average_warps_issue_stalled_dispatch_stall_per_issue_active.ratio
  Stall Drain: smsp__average_warps_issue_stalled_drain_per_issue_active.ratio
  Stall GMMA: smsp__average_warps_issue_stalled_gmma_per_issue_active.ratio
  Stall IMC Miss: smsp__average_warps_issue_stalled_imc_miss_per_issue_active.ratio
  Stall LG Throttle: smsp__average_warps_issue_stalled_lg_throttle_per_issue_active.ratio
  Stall Long Scoreboard: smsp__average_warps_issue_stalled_long_scoreboard_per_issue_active.ratio
  Stall Math Pipe Throttle: smsp__average_warps_issue_stalled_math_pipe_throttle_per_issue_active.ratio
  Stall Membar: smsp__average_warps_issue_stalled_membar_per_issue_active.ratio
  Stall MIO Throttle: smsp__average_warps_issue_stalled_mio_throttle_per_issue_active.ratio
  Stall Misc: smsp__average_warps_issue_stalled_misc_per_issue_active.ratio
  Stall No Instruction: smsp__average_warps_issue_stalled_no_instruction_per_issue_active.ratio
  Stall Not Selected: smsp__average_warps_issue_stalled_not_selected_per_issue_active.ratio
  Stall Short Scoreboard: smsp__average_warps_issue_stalled_short_scoreboard_per_issue_active.ratio
  Stall Sleeping: smsp__average_warps_issue_stalled_sleeping_per_issue_active.ratio
  Stall Tex Throttle: smsp__average_warps_issue_stalled_tex_throttle_per_issue_active.ratio
  Stall Wait: smsp__average_warps_issue_stalled_wait_per_issue_active.ratio

charts:
  - kind: bars
    id: stalls
    title: Where warps spend their time
    about: Each state's share of the cycles for which warps were on an SM.
    when: has(stall)
    family: warp_state
    limit: 6
    full_scale: 100

tables:
  - {title: All warp states, when: has(stall), family: warp_state}

families:
  stall:
    about: The reasons for which a warp cannot issue.
    unit: "%"
    members:
      long_scoreboard:
        label: global memory (long_scoreboard)
        value: stall_long_scoreboard
        about: The warp needs the result of a global, local or texture load that has not arrived.
        fields:
          waiting: for data from global memory
          try: >-
            Start loads earlier and several at a time. Unroll the loop, load float4, or prefetch the
            next tile.
      short_scoreboard:
        label: shared memory result (short_scoreboard)
        value: stall_short_scoreboard
        about: >-
          The warp needs the result of a shared-memory access, a shuffle or a special function. On
          GPUs with slow FP64, double-precision results count here too.
        fields:
          waiting: for shared memory or slow math
          try: >-
            Remove any bank conflicts, keep reused values in registers, and put independent work
            between a shared load and its use.
      lg_throttle:
        label: global memory queue full (lg_throttle)
        value: stall_lg_throttle
        about: >-
          The queue for global and local memory instructions is full, because the warps issue them
          faster than L1 takes them.
        fields:
          waiting: for room in the global memory queue
          try: >-
            Issue fewer, wider global accesses, coalesce them, and keep reused data in registers or
            shared memory.
      mio_throttle:
        label: shared memory queue full (mio_throttle)
        value: stall_mio_throttle
        about: The queue for shared-memory accesses, shuffles and special functions is full.
        fields:
          waiting: for room in the shared memory queue
          try: >-
            Issue fewer, wider shared-memory accesses, and reuse each loaded value from registers.
      tex_throttle:
        label: texture queue full (tex_throttle)
        value: stall_tex_throttle
        about: >-
          The queue for texture and surface instructions is full. On GPUs with slow FP64,
          double-precision instructions fill it too.
        fields:
          waiting: for room in the texture queue
          try: >-
            Make fewer, wider texture fetches. If the kernel has none, look for double-precision
            arithmetic.
      math_pipe_throttle:
        label: math pipe busy (math_pipe_throttle)
        value: stall_math_pipe_throttle
        about: The warp is ready, but the arithmetic pipe that it needs is taken.
        fields:
          waiting: for a busy math pipe
          try: Do less work on the busiest pipe, or move some to another. More warps will not help.
      wait:
        label: previous instruction (wait)
        value: stall_wait
        about: >-
          The warp needs the result of an arithmetic instruction that takes a fixed few cycles. This
          leads in well-tuned kernels, and where there are few warps.
        fields:
          waiting: for their previous instruction
          try: >-
            Interleave independent calculations: unroll, and use several accumulators instead of
            one.
      barrier:
        label: barrier
        value: stall_barrier
        about: The warp has reached __syncthreads() and waits for the rest of its block.
        fields:
          waiting: at barriers
          try: >-
            Even out the work before each barrier, synchronise less often, or use smaller blocks so
            that another can run meanwhile.
      membar:
        label: memory fence (membar)
        value: stall_membar
        about: The warp waits at __threadfence() for its earlier writes to become visible.
        fields:
          waiting: at memory fences
          try: Use fewer fences, and the narrowest scope that is correct.
      branch_resolving:
        label: branch target (branch_resolving)
        value: stall_branch_resolving
        about: The warp waits to learn where a branch goes.
        fields:
          waiting: for branch targets
          try: Unroll short loops, inline small functions, and replace small branches with selects.
      no_instruction:
        label: instruction fetch (no_instruction)
        value: stall_no_instruction
        about: >-
          The next instruction is not in the instruction cache. Every kernel starts this way; later
          it means large code or far jumps.
        fields:
          waiting: for instructions to be fetched
          try: >-
            Shrink the hot loop's code, with less unrolling or inlining. In a very short kernel this
            is only the start-up.
      imc_miss:
        label: constant cache miss (imc_miss)
        value: stall_imc_miss
        about: >-
          A constant or kernel argument is not in the constant cache. Each SM misses once at the
          start, so this leads in tiny kernels.
        fields:
          waiting: for constants
          try: >-
            Give each launch more work. In a long kernel, keep the constants that it uses few and
            close together.
      drain:
        label: stores draining (drain)
        value: stall_drain
        about: The warp has ended, but cannot leave until its stores are done.
        fields:
          waiting: for their last stores to finish
          try: >-
            Coalesce the final stores, or give each thread more work so that they overlap with it.
      dispatch_stall:
        label: dispatch or other (dispatch_stall)
        value: stall_dispatch_stall
        about: >-
          The instruction was chosen, but held back by a conflict over registers or ports. kprof
          takes this as what the other states leave over, so it includes the rare state `misc`.
        fields:
          waiting: for the dispatcher, or for a reason with no counter
          try: There is little to change in the source. Fewer instructions is the only remedy.
      sleeping:
        label: sleeping
        value: stall_sleeping
        about: >-
          The warp is in __nanosleep(), or has yielded while it waits on an asynchronous barrier.
        fields:
          waiting: in sleep
          try: >-
            Shorten the sleep, or speed up what it waits for. In a kernel with producer and consumer
            warps this is normal.
      gmma:
        label: warp-group multiply (gmma)
        value: stall_gmma
        about: The warp waits for a wgmma instruction. Only Hopper has this state.
        fields:
          waiting: for warp-group matrix multiplies
          try: >-
            This is normal in a matrix multiply. Keep several wgmma instructions in flight before
            waiting.
  ready_state:
    about: The states of a warp that is not stalled.
    unit: "%"
    members:
      selected:
        label: issuing (selected)
        value: state_selected
        about: The warp issues an instruction in this cycle.
      not_selected:
        label: ready (not_selected)
        value: state_not_selected
        about: >-
          The warp is ready, but another was chosen. A large share means there are warps to spare.
  warp_state:
    about: Every state that a warp can be in.
    of: [stall, ready_state]

metrics:
  lanes_in_use:
    formula: min(active_threads, working_threads)
    label: Lanes in use
    better: higher
    about: Lanes of a warp, of 32, that do work in the average instruction.
  lanes_with_thread:
    formula: 32 * (1 - coalesce(block_idle_lanes, 0) / 100)
    label: Lanes with a thread
    about: Lanes of the average warp, of 32, that the block size gives a thread.
  divergence_gain:
    formula: >-
      min(work_share * clamp(1 - lanes_in_use / lanes_with_thread, 0, 1)
          * max(peek(compute_percent), 100 - coalesce(global_wait_percent, 0)),
          100 - offchip_floor)
    unit: "%"
    about: The most time that could be saved if all the threads of a warp worked together.
  threads_stay_together:
    formula: active_threads >= 0.75 * lanes_with_thread
    about: Whether most of a warp's threads are on the path of the average instruction.
  only_partial_warps:
    formula: coalesce(lanes_in_use / (1 - block_idle_lanes / 100) >= 24, false)
    about: Whether idle lanes come from the block size, and not from branches.

rules:
  - id: stall
    title: Stalled warps
    about: >-
      The state in which warps spend most time, if it is a fifth or more and the schedulers have
      slots to spare. It is a symptom: a finding that names its cause comes first.
    when: >-
      stall >= 20 and not coalesce(scheduler_issue_percent >= saturated_percent, false)
    minor: is_saturated or is_debug_build or duration < short_kernel_ns
    say:
      - "Warps spend {stall} of their time waiting {stall.waiting} ({stall.id})."
      - when: stall.second >= 20
        say: "Another {stall.second} goes on waiting {stall.second.waiting}."
      - when: has(scheduler_idle_percent)
        say: "In {scheduler_idle_percent} of the cycles, a scheduler has no warp ready."
    try:
      one_of:
        - when: is_saturated
          say: Warps queue behind the saturated unit. They wait less only if it has less to do.
        - when: >-
            stall.id in ('short_scoreboard', 'tex_throttle') and fp64_percent >= 30
            and fp64_slowdown >= 8
          say: The slow FP64 pipe causes this. Use float wherever its precision is enough.
        - "{stall.try}"
    rank: min(stall, headroom) * work_share / 3
    evidence: [stall, scheduler_idle_percent, eligible_warps]
    cases:
      - name: a pointer chase
        given: {smsp__average_warps_issue_stalled_long_scoreboard_per_issue_active.ratio: 90,
                warp_cycles_per_issue: 100}
        fires: true
        says: 90% of their time waiting for data from global memory
      - {given: {stall.barrier: 45, stall.wait: 10}, fires: true, says: smaller blocks}
      - {given: {stall.long_scoreboard: 90, busiest_percent: 92}, fires: true, says: saturated unit}
      - {name: the schedulers are full anyway, fires: false,
         given: {stall.wait: 40, scheduler_issue_percent: 90}}
      - {given: {stall.wait: 12, stall.barrier: 9}, fires: false}

  - id: divergence
    title: Idle lanes in warps
    about: >-
      A warp runs one instruction for all its 32 threads. Where they take different branches, it
      runs each path in turn with the other threads switched off.
    when: lanes_in_use < 24
    minor: divergence_gain < minor_gain or only_partial_warps
    say:
      - "The average instruction does work in only {lanes_in_use:.1} of a warp's 32 lanes."
      - when: lanes_with_thread < 31 and not only_partial_warps
        say: "The block size gives only {lanes_with_thread:.1} of them a thread."
      - one_of:
          - {when: only_partial_warps, say: The block size leaves the rest empty.}
          - when: threads_stay_together
            say: The threads stay together, but short conditions switch many of them off.
          - Threads of one warp take different branches, or leave loops at different times.
    try:
      one_of:
        - {when: only_partial_warps, say: Make the block size a multiple of 32.}
        - when: threads_stay_together
          say: >-
            Make conditions the same across a warp. In a reduction, keep the working threads
            adjacent and finish with warp shuffles.
        - >-
          Give the threads of a warp alike work: sort or bin the items, and branch on the warp's
          index rather than the thread's.
    gain: divergence_gain
    evidence: [active_threads, working_threads]
    cases:
      - {given: {active_threads: 16, working_threads: 16}, fires: true, says: different branches,
         gain: 50}
      - {given: {active_threads: 31.8, working_threads: 20}, fires: true, says: short conditions}
      - {given: {active_threads: 1, working_threads: 1, block_threads: 1}, fires: true,
         says: block size, gain: 0}
      - {name: lanes with no thread are not its gain, fires: true, says: only 6.0 of them, gain: 30,
         given: {active_threads: 4.2, working_threads: 4.2, block_threads: 6}}
      - {name: a communication kernel has no gain, fires: true, gain: n/a,
         given: {active_threads: 16, working_threads: 16, launch.communicates: true}}
      - {given: {active_threads: 32, working_threads: 29}, fires: false}
