# Conditions and gains of the findings in sections/memory.yaml.

waste_threshold:
  formula: 10
  unit: "%"
  about: Waste of sectors or wavefronts is reported from this share; edges alone cause less.
loads_uncoalesced:
  formula: >-
    load_waste >= waste_threshold
    and coalesce(load_waste * load_sectors >= store_waste * store_sectors / 10, true)
  about: Whether loads are a noticeable part of the wasted sectors.
stores_uncoalesced:
  formula: >-
    store_waste >= waste_threshold
    and coalesce(store_waste * store_sectors >= load_waste * load_sectors / 10, true)
  about: Whether stores are a noticeable part of the wasted sectors.
coalesced_dram_floor:
  formula: >-
    peek(dram_percent)
    * clamp(32 * global_sectors * (1 - global_waste_most / 100) / dram_bytes, 0, 1)
  unit: "%"
  about: Share of the time that DRAM would still need for the bytes that are used.
uncoalesced_gain:
  formula: >-
    min(work_share * global_waste_most * global_time_percent / 100,
        100 - max(math_floor, coalesced_dram_floor))
  unit: "%"
  about: The most time that coalescing could save.
conflict_gain:
  formula: >-
    min(work_share * shared_conflicts
        * min(100, shared_pipe_load * l1_sharers / sm_used_share) / 100,
        100 - max(math_floor, offchip_floor))
  unit: "%"
  about: The most time that removing bank conflicts could save.
spill_gain:
  formula: min(work_share * local_share * global_time_percent / 100, 100 - math_floor)
  unit: "%"
  about: The most time that keeping local memory in registers could save.
rereads_from_l2:
  formula: >-
    l2_rereads >= 4 and not coalesce(peek(compute_unit.tensor) >= 40, false)
    and (peek(memory_unit.l2) >= 50
         or peek(stall_long_scoreboard) >= 40 and l1_hit_rate < 50 and not is_saturated)
  about: Whether the SMs fetch the same data from L2 again and again, and it costs time.
streams_from_dram:
  formula: >-
    peek(dram_percent) >= busy_percent and dram_read >= 0.5 * l2_read
    and dram_read >= 8 * dram_written
  about: Whether DRAM is busy with reads that L2 mostly misses, and that far outweigh the output.
rereads_from_dram:
  formula: coalesce(dram_read > device__attribute_total_memory, false)
  collect: false
  about: Whether the kernel reads more from DRAM than the device holds.
above_peak:
  formula: >-
    impossible(compute_percent) or impossible(memory_percent) or impossible(dram_percent)
    or impossible(dram_bandwidth) or impossible(fp32_rate) or impossible(fp64_rate)
  collect: false
  about: Whether a throughput or a rate is more than the hardware can do.
