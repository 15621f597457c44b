// Orin, Thor and GB10 share the host's memory and have no `dram__` counters. Nsight Compute's memory throughput leaves
// DRAM out on them, so a launch that saturates it looks idle.
import type { Metrics } from "../model/metrics.js";

/** Tegra X2, Xavier, Orin, Thor under both of its numbers, and GB10. */
const CAPABILITIES = ["6.2", "7.2", "8.7", "10.1", "11.0", "12.1"];
/** LPDDR5X at 8,533 MT/s on 256 bits. A Jetson's clock and bus depend on its module and power mode. */
const GB10_BYTES_PER_SECOND = 273e9;

/** What L2 fetched from memory, and what was written to L2 on its way there. */
export const SYSTEM_READ_SECTORS = "lts__d_sectors_fill_sysmem.sum";
export const SYSTEM_WRITE_SECTORS = "lts__t_sectors_aperture_sysmem_op_write.sum";
/** Shares of the memory controllers' time, which the CPU's traffic takes too. GB10 has none. */
export const CONTROLLER_SHARES = ["read", "write"].map(
  (way) => `mcc__dram_throughput_op_${way}.avg.pct_of_peak_sustained_elapsed`,
);
/** No set or section collects these. */
export const INTEGRATED_METRICS = [SYSTEM_READ_SECTORS, SYSTEM_WRITE_SECTORS, ...CONTROLLER_SHARES];

const capabilityOf = ({ value }: Metrics): string =>
  `${value("device__attribute_compute_capability_major")}.${value("device__attribute_compute_capability_minor")}`;
const nameOf = ({ value }: Metrics): string => `${value("device__attribute_display_name")}`;

export function isIntegrated(metrics: Metrics): boolean {
  const stated = metrics.value("device__attribute_integrated");
  return (
    stated === 1 ||
    CAPABILITIES.includes(capabilityOf(metrics)) ||
    /\b(?:Xavier|Orin|Thor|GB10)\b/.test(nameOf(metrics))
  );
}

export function integratedPeakBytesPerSecond(metrics: Metrics): number | null {
  return capabilityOf(metrics) === "12.1" || /\bGB10\b/.test(nameOf(metrics)) ? GB10_BYTES_PER_SECOND : null;
}
