id: ComputeWorkloadAnalysis
title: Compute Workload Analysis
order: 30
about: How many instructions the SMs run in a cycle, and on which pipes.

rows:
  - label: Executed Ipc Active
    metric: sm__inst_executed.avg.per_cycle_active
    unit: inst/cycle
    about: Instructions that an SM executed in a cycle while it had work. The most is 4.
  - label: Executed Ipc Elapsed
    metric: sm__inst_executed.avg.per_cycle_elapsed
    unit: inst/cycle
    about: Instructions that an SM executed in a cycle, over the whole duration.
  - label: Issued Ipc Active
    metric: sm__inst_issued.avg.per_cycle_active
    unit: inst/cycle
    about: Instructions that an SM issued in a cycle while it had work, repeats included.
  # A label is imported through its first row, and these two do not say which counter they mean.
  - {label: Issue Slots Busy, metric: exported_issue_slots_percent, collect: false, optional: true}
  - {label: Issue Slots Busy, metric: issue_slots_percent}
  - {label: SM Busy, metric: exported_sm_busy_percent, collect: false, optional: true}
  - label: SM Busy
    metric: sm__instruction_throughput.avg.pct_of_peak_sustained_active
    about: >-
      How busy the busiest of the issue stage and the arithmetic pipes was, while the SM had work.

# is_debug_build reads these.
collect: [instructions, fp32_instructions]

charts:
  - kind: bars
    id: pipes
    title: Arithmetic pipes
    about: Share of the duration for which each pipe worked.
    when: math_unit.count > 1
    family: math_unit
    limit: 5
    full_scale: 100

metrics:
  unfused_pairs:
    formula: if(fp32_adds < fp32_multiplies, fp32_adds, fp32_multiplies)
    unit: inst
    label: Multiplies that might fuse with an add
    about: The most multiply-adds that could be made of separate FP32 multiplies and adds.
  unfused_share:
    formula: 100 * unfused_pairs / fp32_instructions
    unit: "%"
    label: FP32 instructions that fusing could save
    about: The largest share of FP32 instructions that fusing could remove. The most is 50%.
  instructions_per_pair:
    formula: 32 * instructions / unfused_pairs
    label: Instructions per multiply and add
    about: Instructions that a thread runs for each FP32 multiply and add.
  is_debug_build:
    formula: >-
      coalesce(fp32_fmas == 0 and unfused_share >= 45 and unfused_pairs >= 16 * launch__thread_count
               and instructions_per_pair >= 20 and coalesce(compute_unit.id == 'alu', true), false)
    collect: false
    about: Whether the instruction mix is that of unoptimised code.
  shared_loads:
    first_of: [smsp__sass_inst_executed_op_shared_ld.sum, smsp__inst_executed_op_shared_ld.sum]
    unit: inst
    label: Shared load instructions
    better: lower
    about: Loads from shared memory, counted once for each warp.
  loads_per_fma:
    formula: 32 * (load_requests + shared_loads) / (fp32_fmas + fp64_fmas)
    label: Loads per multiply-add
    better: lower
    about: Global and shared load instructions for each FP32 or FP64 multiply-add.
  looks_like_matmul:
    formula: >-
      matches(launch.function, '*gemm*') or matches(launch.function, '*Gemm*')
      or matches(launch.function, '*GEMM*') or matches(launch.function, '*matmul*')
      or matches(launch.function, '*MatMul*') or matches(launch.function, '*matrixMul*')
    about: Whether the kernel's name says that it multiplies matrices.
  dense_multiply_adds:
    formula: >-
      fp32_fmas + 2 * coalesce(fp16_fmas, 0) >= 1e8
      and fp32_fmas + coalesce(fp16_fmas, 0) >= 4 * (fp32_adds + fp32_multiplies)
      and 2 * (fp32_fmas + 2 * coalesce(fp16_fmas, 0)) >= 20 * peek(dram_bytes)
      and peek(busiest_unit.lsu) >= 10
    about: >-
      Whether the work is nearly all multiply-adds, on operands that are loaded often but fetched
      from DRAM seldom, as in a matrix product or a convolution.
  takes_doubles:
    formula: coalesce(contains(launch.kernel, 'double'), false)
    about: Whether the kernel's signature mentions double.
  takes_floats:
    formula: >-
      coalesce(contains(launch.kernel, 'float') or contains(launch.kernel, 'half'), false)
    about: Whether the kernel's signature mentions a narrower floating-point type.
  fp64_gain:
    formula: >-
      min(work_share * fp64_percent / sm_used_share * (1 - 1 / fp64_slowdown),
          100 - max(offchip_floor, peek(compute_unit.issue)))
    unit: "%"
    about: The most time that doing the FP64 work in FP32 could save.

rules:
  - id: debug_build
    title: Probably a debug build
    severity: warning
    about: >-
      nvcc -G turns optimisation off. Multiplies and adds stay apart, arrays stay in local memory,
      and address arithmetic swamps the real work. Nothing measured then holds for the real build.
    when: is_debug_build
    say: >-
      Not one multiply is fused with its add, and a thread runs {instructions_per_pair:.0}
      instructions for each such pair. Optimised code does not look like this.
    try: Build without -G (use -lineinfo for source lines), and profile again before tuning.
    rank: 101
    evidence: [fp32_fmas, fp32_multiplies, fp32_adds, instructions_per_pair]
    cases:
      - given: {fp32_fmas: 0, fp32_adds: 1e9, fp32_multiplies: 1e9, instructions: 1.5e9,
                launch__thread_count: 1e6}
        fires: true
        says: runs 48 instructions
      - name: -fmad=false in a tight loop
        given: {fp32_fmas: 0, fp32_adds: 1e9, fp32_multiplies: 1e9, instructions: 1e8,
                launch__thread_count: 1e6}
        fires: false
      - name: one add and one multiply in each thread
        given: {fp32_fmas: 0, fp32_adds: 1e6, fp32_multiplies: 1e6, instructions: 1e6,
                launch__thread_count: 1e6}
        fires: false
      - given: {fp32_fmas: 1e9, fp32_adds: 1e9, fp32_multiplies: 1e9, instructions: 1.5e9,
                launch__thread_count: 1e6}
        fires: false

  - id: register_reuse
    title: Too many loads per multiply-add
    about: >-
      An SM can start up to eight multiply-adds for each load, from L1 or shared memory alike. To
      keep its arithmetic busy, a thread must use each loaded value several times.
    when: >-
      verdict.bound == 'memory' and verdict.unit == 'lsu' and loads_per_fma >= 0.25
      and fp32_fmas + fp64_fmas >= 16 * launch__thread_count
    say:
      when: shared_loads > load_requests
      say: "The kernel issues {loads_per_fma:.2} loads per multiply-add, mostly from shared memory."
      else: >-
        The kernel issues {loads_per_fma:.2} loads per multiply-add, mostly from global memory.
    try:
      - when: shared_loads > load_requests
        say: Have each thread compute a larger patch of outputs.
        else: Stage tiles in shared memory, and have each thread compute a patch of outputs.
      - With 8 x 8 held in registers, 16 loads feed 64 multiply-adds.
    gain: min(100 * work_share, 100 - max(math_floor, peek(memory_unit.dram)))
    evidence: [loads_per_fma, shared_loads, load_requests]
    cases:
      - name: a naive matrix multiply
        given: {verdict.bound: memory, verdict.unit: lsu, load_requests: 2e6, shared_loads: 0,
                fp32_fmas: 3.2e7, fp64_fmas: 0, launch__thread_count: 1e5, compute_unit.fp32: 20}
        fires: true
        says: 2.00 loads
        gain: 80
      - name: a reduction, with one multiply-add in each thread
        given: {verdict.bound: memory, verdict.unit: lsu, load_requests: 2e6, shared_loads: 9e6,
                fp32_fmas: 3.2e7, fp64_fmas: 0, launch__thread_count: 3.2e7}
        fires: false
      - name: DRAM is the limit
        given: {verdict.bound: memory, verdict.unit: dram, load_requests: 2e6, shared_loads: 0,
                fp32_fmas: 3.2e7, fp64_fmas: 0, launch__thread_count: 1e5}
        fires: false

  - id: accidental_fp64
    title: Double precision, perhaps by accident
    about: >-
      In C++, a literal such as 0.5 is a double, and makes the whole expression double. Most GPUs
      run FP64 at a 32nd or a 64th of the FP32 rate.
    when: >-
      fp64_percent / sm_used_share >= 10 and not takes_doubles
      and (fp64_slowdown >= 8 or takes_floats or fp32_instructions >= fp64_instructions)
    minor: fp64_gain < minor_gain
    say:
      - when: takes_floats
        say: "The FP64 pipe is {fp64_percent} busy, though the kernel takes no doubles."
        else: "The FP64 pipe is {fp64_percent} busy."
      - {when: has(fp64_slowdown), say: "This GPU runs FP32 {fp64_slowdown:.0} times as fast."}
    try: >-
      Write literals as floats (0.5f, not 0.5), call expf and powf for exp and pow, and look for
      double variables. -Xptxas --warn-on-double-precision-use finds the kernels.
    gain: fp64_gain
    evidence: [fp64_percent, fp64_slowdown]
    cases:
      - {given: {fp64_percent: 80, fp64_slowdown: 64, launch.kernel: "add(int, float *)"},
         fires: true, says: takes no doubles, gain: 78.75}
      - {name: it asks for doubles, fires: false,
         given: {fp64_percent: 80, fp64_slowdown: 64, launch.kernel: "add(int, double *)"}}
      - name: a solver on a data-centre GPU
        given: {fp64_percent: 70, fp64_slowdown: 2, launch.kernel: solve_12_gpu,
                fp32_instructions: 10, fp64_instructions: 1e9}
        fires: false
      - {given: {fp64_percent: 0, fp64_slowdown: 64}, fires: false}

  - id: unfused_fp32
    title: Unfused multiplies and adds
    about: One fused multiply-add takes as long as a multiply or an add alone.
    when: >-
      unfused_share >= 20 and coalesce(fp32_percent >= 20, true)
      and not (is_saturated and verdict.bound == 'memory')
    unless: [debug_build]
    say: >-
      {100 * (fp32_adds + fp32_multiplies) / fp32_instructions:%} of the FP32 instructions are
      plain adds or multiplies. Fusing could remove up to {unfused_share} of them.
    try: >-
      Write a * b + c in one expression or with fmaf, use Horner's form for polynomials, and check
      that the build does not pass -fmad=false.
    gain: >-
      min(work_share * unfused_share * coalesce(fp32_percent / sm_used_share, 100) / 100,
          100 - offchip_floor)
    evidence: [fp32_adds, fp32_multiplies, fp32_fmas, fp32_percent]
    cases:
      - {given: {fp32_adds: 1e9, fp32_multiplies: 1e9, fp32_fmas: 0, fp32_percent: 80},
         fires: true, gain: 40}
      - {name: adds alone have nothing to fuse with, fires: false,
         given: {fp32_adds: 1e9, fp32_multiplies: 0, fp32_fmas: 0, fp32_percent: 80}}
      - {name: FP32 is a small part of the work, fires: false,
         given: {fp32_adds: 1e9, fp32_multiplies: 1e9, fp32_fmas: 0, fp32_percent: 3}}
      - {given: {fp32_adds: 1e7, fp32_multiplies: 1e7, fp32_fmas: 1e9, fp32_percent: 80},
         fires: false}

  - id: idle_tensor_cores
    title: Tensor cores are idle
    about: >-
      Tensor cores multiply matrices several times faster than the FP32 pipe, at a lower precision.
    when: >-
      has_tensor_cores and tensor_percent < 0.5
      and (dense_multiply_adds or looks_like_matmul and fp32_percent >= 5)
      and not coalesce(peek(dram_percent) >= saturated_percent or duration < short_kernel_ns, false)
    unless: [debug_build]
    say:
      - when: looks_like_matmul
        say: This matrix multiply does not use the tensor cores.
        else: The work is nearly all multiply-adds on reused data, yet the tensor cores are idle.
      - when: fp32_rate > 0 and has(fp32_peak)
        say: "It does {fp32_rate:flop/s} in FP32, {100 * fp32_rate / fp32_peak:%} of that peak."
    try:
      - when: launch.cc >= 80
        say: If it is a matrix product, and TF32, BF16 or FP16 inputs are precise enough,
        else: If it is a matrix product, and FP16 inputs are precise enough,
      - use cuBLAS, CUTLASS, WMMA or Triton's tl.dot.
    # A rewrite, with no bound worth stating: it follows the fixes that can gain a tenth or more.
    rank: 10
    evidence: [tensor_percent, fp32_percent, fp32_rate]
    cases:
      - {given: {launch.cc: 89, tensor_percent: 0, fp32_percent: 40, launch.function: sgemm_tiled},
         fires: true, says: TF32}
      - name: a convolution by its counts
        given: {launch.cc: 70, tensor_percent: 0, fp32_fmas: 1e10, fp32_adds: 0,
                fp32_multiplies: 1e6, dram_bytes: 1e8, busiest_unit.lsu: 50, launch.function: f}
        fires: true
      - name: a chain of multiply-adds in registers
        given: {launch.cc: 90, tensor_percent: 0, fp32_fmas: 1e10, fp32_adds: 0,
                fp32_multiplies: 0, dram_bytes: 1e6, busiest_unit.lsu: 0.1, launch.function: f}
        fires: false
      - {given: {launch.cc: 89, tensor_percent: 60, fp32_percent: 9, launch.function: gemm},
         fires: false}
      - name: no tensor cores to use
        given: {launch.cc: 75, launch.chip: TU116, tensor_percent: 0, fp32_percent: 40,
                launch.function: sgemm}
        fires: false
