# nvprof's names, on nvprof's scales.

achieved_occupancy:
  formula: occupancy_achieved / 100
  unit: ""
  legacy: true
  about: Achieved occupancy as a fraction of 1.
sm_efficiency:
  first_of: [smsp__cycles_active.avg.pct_of_peak_sustained_elapsed]
  unit: "%"
  legacy: true
  about: Share of the time that the average scheduler had a warp.
ipc:
  first_of: [sm__inst_executed.avg.per_cycle_active]
  otherwise: 4 * smsp__inst_executed.avg.per_cycle_active
  unit: inst/cycle
  legacy: true
  about: Instructions that an SM executed in an active cycle.
inst_executed:
  formula: instructions
  unit: inst
  legacy: true
  about: Instructions executed, counted once for each warp.
inst_per_warp:
  first_of: [smsp__average_inst_executed_per_warp.ratio]
  unit: inst/warp
  legacy: true
  about: Instructions that the average warp executed.
branch_efficiency:
  first_of: [smsp__sass_average_branch_targets_threads_uniform.pct]
  undefined_when: has_no_branches
  unit: "%"
  legacy: true
  about: Share of branches that did not split their warp.
warp_execution_efficiency:
  formula: 100 * active_threads / 32
  unit: "%"
  legacy: true
  about: Active threads of the average instruction, as a share of 32.
gld_efficiency:
  first_of: [smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct]
  undefined_when: smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct == 0
  otherwise: 100 * load_bytes_per_sector / 32
  unit: "%"
  legacy: true
  about: Share of the bytes in global load sectors that threads used.
gld_throughput:
  first_of: [l1tex__t_bytes_pipe_lsu_mem_global_op_ld.sum.per_second]
  otherwise: 32e9 * load_sectors / duration
  unit: byte/s
  legacy: true
  about: Bytes of global load sectors in a second.
gld_transactions:
  formula: load_sectors
  unit: sector
  legacy: true
  about: 32-byte sectors that global loads touched.
gld_transactions_per_request:
  first_of: [l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_ld.ratio]
  undefined_when: l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_ld.ratio == 0
  otherwise: load_sectors_per_request
  unit: sector/request
  legacy: true
  about: Sectors that a warp's global load touches.
gst_efficiency:
  first_of: [smsp__sass_average_data_bytes_per_sector_mem_global_op_st.pct]
  undefined_when: smsp__sass_average_data_bytes_per_sector_mem_global_op_st.pct == 0
  otherwise: 100 * store_bytes_per_sector / 32
  unit: "%"
  legacy: true
  about: Share of the bytes in global store sectors that threads used.
gst_throughput:
  first_of: [l1tex__t_bytes_pipe_lsu_mem_global_op_st.sum.per_second]
  otherwise: 32e9 * store_sectors / duration
  unit: byte/s
  legacy: true
  about: Bytes of global store sectors in a second.
gst_transactions:
  formula: store_sectors
  unit: sector
  legacy: true
  about: 32-byte sectors that global stores touched.
gst_transactions_per_request:
  first_of: [l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_st.ratio]
  undefined_when: l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_st.ratio == 0
  otherwise: store_sectors_per_request
  unit: sector/request
  legacy: true
  about: Sectors that a warp's global store touches.
dram_read_throughput:
  first_of: [dram__bytes_read.sum.per_second, dram__bytes_op_read.sum.per_second]
  otherwise: 1e9 * dram_read / duration
  unit: byte/s
  legacy: true
  about: Bytes read from DRAM in a second.
dram_read_transactions:
  first_of: [dram__sectors_read.sum, dram__sectors_op_read.sum]
  otherwise: dram_read / 32
  unit: sector
  legacy: true
  about: 32-byte sectors read from DRAM.
dram_write_throughput:
  first_of: [dram__bytes_write.sum.per_second, dram__bytes_op_write.sum.per_second]
  otherwise: 1e9 * dram_written / duration
  unit: byte/s
  legacy: true
  about: Bytes written to DRAM in a second.
dram_write_transactions:
  first_of: [dram__sectors_write.sum, dram__sectors_op_write.sum]
  otherwise: dram_written / 32
  unit: sector
  legacy: true
  about: 32-byte sectors written to DRAM.
l2_read_transactions:
  formula: lts__t_sectors_op_read.sum + lts__t_sectors_op_atom.sum + lts__t_sectors_op_red.sum
  unit: sector
  legacy: true
  about: Sectors read in L2, atomics included.
shared_load_transactions:
  formula: shared_load_wavefronts
  unit: wavefront
  legacy: true
  about: Wavefronts of shared-memory loads.
shared_store_transactions:
  formula: shared_store_wavefronts
  unit: wavefront
  legacy: true
  about: Wavefronts of shared-memory stores.
shared_efficiency:
  first_of: [smsp__sass_average_data_bytes_per_wavefront_mem_shared.pct]
  undefined_when: smsp__sass_average_data_bytes_per_wavefront_mem_shared.pct == 0
  unit: "%"
  legacy: true
  about: Share of each shared-memory wavefront's 128 bytes that threads used.
flop_count_sp:
  formula: fp32_flop
  unit: flop
  legacy: true
  about: FP32 operations, with a multiply-add as two. Tensor work is not counted.
flop_count_dp:
  formula: fp64_flop
  unit: flop
  legacy: true
  about: FP64 operations, with a multiply-add as two. Tensor work is not counted.
flop_count_hp:
  formula: fp16_flop
  unit: flop
  legacy: true
  about: FP16 operations, with a half2 multiply-add as four. Tensor work is not counted.
