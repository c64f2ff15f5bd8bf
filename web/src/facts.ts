import type { Profile, Range } from "./api/types";
import {
  count,
  cudaVersion,
  dimensions,
  memoryOf,
  multiprocessorsOf,
  size,
  UNKNOWN,
} from "./format";

/** How one field of a profile is shown. */
export interface Fact {
  field: keyof Profile;
  label: string;
  text: (profile: Profile) => string;
  /** Unrounded, for telling whether two differ. */
  exact: (profile: Profile) => string;
}

function fact<Field extends keyof Profile>(
  field: Field,
  label: string,
  show: (value: NonNullable<Profile[Field]>) => string,
): Fact {
  const text = (profile: Profile) => {
    const value = profile[field];
    return value == null ? UNKNOWN : show(value);
  };
  return { field, label, text, exact: (profile) => String(profile[field] ?? UNKNOWN) };
}

const yesOrNo = (value: boolean) => (value ? "yes" : "no");

export const FACT_GROUPS: Record<string, Fact[]> = {
  Device: [
    fact("compute_capability", "Compute capability", String),
    { ...fact("multiprocessors", "Multiprocessors (SMs)", count), text: multiprocessorsOf },
    fact("driver_version", "Driver", String),
    fact("cuda_version", "Newest CUDA it runs", cudaVersion),
    fact("cooperative_launch", "Cooperative launch", yesOrNo),
    fact("cluster_launch", "Cluster launch", yesOrNo),
    fact("watchdog", "Watchdog", yesOrNo),
    fact("integrated", "Integrated", yesOrNo),
  ],
  Memory: [
    { ...fact("global_memory", "Global memory", size), text: memoryOf },
    fact("l2_cache", "L2 cache", size),
    fact("constant_memory", "Constant memory", size),
    fact("texture_alignment", "Texture alignment", size),
    fact("texture_pitch_alignment", "Texture pitch alignment", size),
    fact("max_pitch", "Largest pitch", size),
  ],
  "Shared memory and registers": [
    fact("shared_per_block", "Shared per block", size),
    fact("shared_per_block_optin", "Shared per block, opted in", size),
    fact("shared_per_multiprocessor", "Shared per SM", size),
    fact("reserved_shared_per_block", "Reserved shared per block", size),
    fact("registers_per_block", "Registers per block", count),
    fact("registers_per_multiprocessor", "Registers per SM", count),
    fact("max_registers_per_thread", "Registers per thread", count),
  ],
  "Threads and grids": [
    fact("warp_size", "Warp size", count),
    fact("max_threads_per_block", "Threads per block", count),
    fact("max_threads_per_multiprocessor", "Threads per SM", count),
    fact("max_blocks_per_multiprocessor", "Blocks per SM", count),
    fact("max_block", "Largest block", dimensions),
    fact("max_grid", "Largest grid", dimensions),
  ],
};

/** What a fact is known to lie between, if it is an estimate. */
function rangeOf(it: Fact, profile: Profile): Range | null {
  if (it.field === "global_memory") return profile.memory_range;
  return it.field === "multiprocessors" ? profile.multiprocessor_range : null;
}

/** Whether the fact is known to differ. An unknown may equal anything, as may a range within it. */
export function differs(it: Fact, profiles: Profile[]): boolean {
  const known = profiles.filter((profile) => profile[it.field] !== null);
  if (known.every((profile) => rangeOf(it, profile) === null)) {
    return new Set(known.map(it.exact)).size > 1;
  }
  const ends = (end: keyof Range): number[] =>
    known.map((profile) => rangeOf(it, profile)?.[end] ?? Number(profile[it.field]));
  return Math.max(...ends("low")) > Math.min(...ends("high"));
}

/** A fact of each profile. Values that differ never look alike through rounding. */
export function textsOf(it: Fact, profiles: Profile[]): string[] {
  const rounded = profiles.map(it.text);
  const exact = profiles.map(it.exact);
  return new Set(rounded).size < new Set(exact).size ? exact : rounded;
}
