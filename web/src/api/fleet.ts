import { modelName, size } from "../format";
import { useLoad } from "./answer";
import { call, listAll, type Input, type Stored } from "./client";
import type { GpuRef, Profile } from "./types";

export type Shelf = "local" | "stored" | "catalog" | "architecture";

export interface Gpu {
  /** Names it in URLs. */
  id: string;
  /** The model, with what tells its variants apart. */
  label: string;
  shelf: Shelf;
  profile: Profile;
  /** Its stored profiles, newest first. */
  history: Stored[];
}

/** Every GPU that the daemon knows, the user's own first. */
export interface Fleet {
  gpus: Gpu[];
  byId: Map<string, Gpu>;
  probeError: string | null;
}

export const isOwn = (gpu: Gpu) => gpu.shelf === "local" || gpu.shelf === "stored";

async function fetchFleet(): Promise<Fleet> {
  const [local, stored, known] = await Promise.all([
    call("Devices", {}),
    listAll({ kind: "device", newest_first: true }),
    call("Devices", { gpus: [{ name: "all" }, { name: "sm_20+" }] }),
  ]);
  const byId = new Map<string, Gpu>();
  const add = (id: string, shelf: Shelf, profile: Profile, label = modelName(profile.name)) => {
    const gpu = byId.get(id) ?? { id, label, shelf, profile, history: [] };
    byId.set(id, gpu);
    return gpu;
  };
  for (const profile of local.devices) add(profile.uuid ?? `${profile.index}`, "local", profile);
  for (const record of stored) {
    if (record.device === null) continue;
    add(record.device.uuid ?? record.key, "stored", record.device).history.push(record);
  }
  for (const profile of known.devices) {
    const hasVariants = known.devices.some((it) => it !== profile && it.name === profile.name);
    const label = modelName(profile.name) + (hasVariants ? `, ${size(profile.global_memory)}` : "");
    const shelf = profile.source === "architecture" ? "architecture" : "catalog";
    add(label, shelf, profile, label);
  }
  return { gpus: [...byId.values()], byId, probeError: local.probe_error };
}

const FRESH_MS = 10_000;
let cached: { fleet: Promise<Fleet>; at: number } | undefined;

export function forgetFleet(): void {
  cached = undefined;
}

function loadFleet(): Promise<Fleet> {
  if (cached === undefined || Date.now() - cached.at > FRESH_MS) {
    cached = { fleet: fetchFleet(), at: Date.now() };
    cached.fleet.catch(forgetFleet);
  }
  return cached.fleet;
}

export const useFleet = () => useLoad(loadFleet, true);

/** The profile travels, since a name could mean another variant of the card. */
export function referenceTo(gpu: Gpu): Input<GpuRef> {
  return { profile: { ...gpu.profile, attributes: {}, free_memory: null } };
}

const WELL_KNOWN = [
  "RTX 3060",
  "GTX 1080 Ti",
  "A100",
  "T4",
  "RTX 5090",
  "RTX 4090",
  "H100",
  "V100",
];

/** One of each of the user's models, then well-known cards of other architectures. */
export function typicalGpus(fleet: Fleet, count: number): Gpu[] {
  const chosen: Gpu[] = [];
  const offer = (gpu: Gpu | undefined, fact: "name" | "compute_capability") => {
    if (gpu === undefined || chosen.length === count) return;
    if (chosen.every((it) => it.profile[fact] !== gpu.profile[fact])) chosen.push(gpu);
  };
  for (const gpu of fleet.gpus.filter(isOwn)) offer(gpu, "name");
  for (const name of WELL_KNOWN) {
    const card = fleet.gpus.find((gpu) => gpu.shelf === "catalog" && gpu.label.includes(name));
    offer(card, "compute_capability");
  }
  const capability = (gpu: Gpu) => Number(gpu.profile.compute_capability);
  return chosen.sort((a, b) => capability(a) - capability(b));
}

/** Those that hold every typed word. */
export function searchGpus(gpus: Gpu[], typed: string): Gpu[] {
  const words = typed.toLowerCase().split(/\s+/).filter(Boolean);
  return gpus.filter(({ profile }) => {
    const { name, node, uuid, driver_version, compute_capability: capability } = profile;
    const architecture = capability && `sm_${capability.replace(".", "")}`;
    const text = [name, node, driver_version, capability, architecture].join(" ").toLowerCase();
    return words.every((word) => text.includes(word) || uuid?.toLowerCase().startsWith(word));
  });
}
