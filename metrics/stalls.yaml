# Where warps spend their time, each as a share of all the cycles that warps were resident.

stall_long_scoreboard:
  formula: >-
    100 * smsp__average_warps_issue_stalled_long_scoreboard_per_issue_active.ratio
    / warp_cycles_per_issue
  otherwise: smsp__warp_issue_stalled_long_scoreboard_per_warp_active.pct
  range: [0, 110]
  unit: "%"
  label: "Stall: global memory"
  about: Share of their time that warps spend waiting for data from global memory.
stall_short_scoreboard:
  formula: >-
    100 * smsp__average_warps_issue_stalled_short_scoreboard_per_issue_active.ratio
    / warp_cycles_per_issue
  otherwise: smsp__warp_issue_stalled_short_scoreboard_per_warp_active.pct
  range: [0, 110]
  unit: "%"
  label: "Stall: shared memory result"
  about: Share of their time that warps spend waiting for shared memory or slow math.
stall_lg_throttle:
  formula: >-
    100 * smsp__average_warps_issue_stalled_lg_throttle_per_issue_active.ratio
    / warp_cycles_per_issue
  otherwise: smsp__warp_issue_stalled_lg_throttle_per_warp_active.pct
  range: [0, 110]
  unit: "%"
  label: "Stall: global memory queue full"
  about: Share of their time that warps spend waiting for room in the global memory queue.
stall_mio_throttle:
  formula: >-
    100 * smsp__average_warps_issue_stalled_mio_throttle_per_issue_active.ratio
    / warp_cycles_per_issue
  otherwise: smsp__warp_issue_stalled_mio_throttle_per_warp_active.pct
  range: [0, 110]
  unit: "%"
  label: "Stall: shared memory queue full"
  about: Share of their time that warps spend waiting for room in the shared memory queue.
stall_tex_throttle:
  formula: >-
    100 * smsp__average_warps_issue_stalled_tex_throttle_per_issue_active.ratio
    / warp_cycles_per_issue
  otherwise: smsp__warp_issue_stalled_tex_throttle_per_warp_active.pct
  range: [0, 110]
  unit: "%"
  label: "Stall: texture queue full"
  about: Share of their time that warps spend waiting for room in the texture queue.
stall_math_pipe_throttle:
  formula: >-
    100 * smsp__average_warps_issue_stalled_math_pipe_throttle_per_issue_active.ratio
    / warp_cycles_per_issue
  otherwise: smsp__warp_issue_stalled_math_pipe_throttle_per_warp_active.pct
  range: [0, 110]
  unit: "%"
  label: "Stall: math pipe busy"
  about: Share of their time that warps spend waiting for a busy math pipe.
stall_wait:
  formula: >-
    100 * smsp__average_warps_issue_stalled_wait_per_issue_active.ratio
    / warp_cycles_per_issue
  otherwise: smsp__warp_issue_stalled_wait_per_warp_active.pct
  range: [0, 110]
  unit: "%"
  label: "Stall: previous instruction"
  about: Share of their time that warps spend waiting for their previous instruction.
stall_barrier:
  formula: >-
    100 * smsp__average_warps_issue_stalled_barrier_per_issue_active.ratio
    / warp_cycles_per_issue
  otherwise: smsp__warp_issue_stalled_barrier_per_warp_active.pct
  range: [0, 110]
  unit: "%"
  label: "Stall: barrier"
  about: Share of their time that warps spend waiting at barriers.
stall_membar:
  formula: >-
    100 * smsp__average_warps_issue_stalled_membar_per_issue_active.ratio
    / warp_cycles_per_issue
  otherwise: smsp__warp_issue_stalled_membar_per_warp_active.pct
  range: [0, 110]
  unit: "%"
  label: "Stall: memory fence"
  about: Share of their time that warps spend waiting at memory fences.
stall_branch_resolving:
  formula: >-
    100 * smsp__average_warps_issue_stalled_branch_resolving_per_issue_active.ratio
    / warp_cycles_per_issue
  otherwise: smsp__warp_issue_stalled_branch_resolving_per_warp_active.pct
  range: [0, 110]
  unit: "%"
  label: "Stall: branch target"
  about: Share of their time that warps spend waiting for branch targets.
stall_no_instruction:
  formula: >-
    100 * smsp__average_warps_issue_stalled_no_instruction_per_issue_active.ratio
    / warp_cycles_per_issue
  otherwise: smsp__warp_issue_stalled_no_instruction_per_warp_active.pct
  range: [0, 110]
  unit: "%"
  label: "Stall: instruction fetch"
  about: Share of their time that warps spend waiting for instructions to be fetched.
stall_imc_miss:
  formula: >-
    100 * smsp__average_warps_issue_stalled_imc_miss_per_issue_active.ratio
    / warp_cycles_per_issue
  otherwise: smsp__warp_issue_stalled_imc_miss_per_warp_active.pct
  range: [0, 110]
  unit: "%"
  label: "Stall: constant cache miss"
  about: Share of their time that warps spend waiting for constants.
stall_drain:
  formula: >-
    100 * smsp__average_warps_issue_stalled_drain_per_issue_active.ratio
    / warp_cycles_per_issue
  otherwise: smsp__warp_issue_stalled_drain_per_warp_active.pct
  range: [0, 110]
  unit: "%"
  label: "Stall: stores draining"
  about: Share of their time that warps spend waiting for their last stores to finish.
# Its own counter would be the only one in a 17th pass on GH100, so it is taken as the remainder.
stall_dispatch_stall:
  formula: >-
    100 * smsp__average_warps_issue_stalled_dispatch_stall_per_issue_active.ratio
    / warp_cycles_per_issue
  otherwise: >-
    coalesce(smsp__warp_issue_stalled_dispatch_stall_per_warp_active.pct, stall_remainder)
  collect: false
  range: [0, 110]
  unit: "%"
  label: "Stall: dispatch"
  about: Share of their time that warps spend waiting for the dispatcher.
stall_sleeping:
  formula: >-
    100 * smsp__average_warps_issue_stalled_sleeping_per_issue_active.ratio
    / warp_cycles_per_issue
  otherwise: smsp__warp_issue_stalled_sleeping_per_warp_active.pct
  range: [0, 110]
  unit: "%"
  label: "Stall: sleep"
  about: Share of their time that warps spend waiting in sleep.
stall_gmma:
  formula: >-
    100 * smsp__average_warps_issue_stalled_gmma_per_issue_active.ratio
    / warp_cycles_per_issue
  otherwise: smsp__warp_issue_stalled_gmma_per_warp_active.pct
  range: [0, 110]
  unit: "%"
  label: "Stall: warp-group multiply"
  about: Share of their time that warps spend waiting for warp-group matrix multiplies.

stall_remainder:
  formula: >-
    clamp(round(100 - state_selected - state_not_selected - stall_long_scoreboard
          - stall_short_scoreboard - stall_lg_throttle - stall_mio_throttle - stall_tex_throttle
          - stall_math_pipe_throttle - stall_wait - stall_barrier - stall_membar
          - stall_branch_resolving - stall_no_instruction - stall_drain - stall_sleeping
          - sum(0, stall_imc_miss, stall_gmma)), 0, 100)
  unit: "%"
  about: Share of warps' time that no other state explains, to the nearest percent.

# These two follow from the scheduler's counts, which saves collecting them.
state_selected:
  formula: 100 / warp_cycles_per_issue
  unit: "%"
  label: Issuing
  about: Share of their time that warps spend issuing an instruction.
state_not_selected:
  formula: clamp(100 * (eligible_warps - issued_warps) / scheduler_warps, 0, 100)
  unit: "%"
  label: Ready
  about: Share of their time that warps are ready while another is issued.
