# Counters are read in different passes, so a little over 100% is noise; more is a fault.
ranges:
  - {match: ["*_hit_rate.pct", "*_uniform.pct", "*_per_warp_active.pct"], range: [0, 101]}
  - {match: ["*_data_bytes_per_sector_*.pct"], range: [0, 101]}
  - {match: ["*_data_bytes_per_sector_*.ratio"], range: [0, 32.4]}
  - {match: ["*thread_inst_executed*_per_inst_executed.ratio"], range: [0, 32.4]}
  - {match: ["*.avg.pct_of_peak_sustained_elapsed", "*.avg.pct_of_peak_sustained_active",
             "*.sum.pct_of_peak_sustained_elapsed", "*.sum.pct_of_peak_sustained_active"],
     range: [0, 105]}
