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
}

/** Every GPU that the daemon knows, the user's own first. */
export interface Fleet {
  gpus: Gpu[];
  byId: Map<string, Gpu>;
  probeError: string | null;
}

export const isOwn = (gpu: Gpu) => gpu.shelf === "local" || gpu.shelf === "stored";

/** A listing seldom gives a UUID, so its facts stand in for one. */
export function idOf(profile: Profile): string {
  if (profile.uuid !== null) return profile.uuid;
  const facts = Object.values({ ...profile, free_memory: null }).filter((fact) => fact !== null);
  let hash = 0;
  for (const letter of JSON.stringify(facts)) hash = (hash * 31 + letter.charCodeAt(0)) >>> 0;
  return `imported-${hash.toString(16)}`;
}

/** A GPU's stored profiles, newest first. */
export async function loadHistory(profile: Profile, signal: AbortSignal): Promise<Stored[]> {
  const filter = profile.uuid === null ? { search: profile.name } : { subject: profile.uuid };
  const records = await listAll({ kind: "device", newest_first: true, ...filter }, signal);
  return records.filter(({ device }) => device !== null && idOf(device) === idOf(profile));
}

// Asking for "stored" is an error when there are none.
async function storedProfiles(): Promise<Profile[]> {
  const any = await call("List", { kind: "device", page_size: 1 });
  return any.total === 0 ? [] : (await call("Devices", { gpus: [{ name: "stored" }] })).devices;
}

async function fetchFleet(): Promise<Fleet> {
  const [stored, local, known] = await Promise.all([
    storedProfiles(),
    call("Devices", {}),
    call("Devices", { gpus: [{ name: "all" }, { name: "sm_20+" }] }),
  ]);
  const byId = new Map<string, Gpu>();
  const add = (id: string, shelf: Shelf, profile: Profile, label = modelName(profile.name)) => {
    if (!byId.has(id)) byId.set(id, { id, label, shelf, profile });
  };
  for (const profile of local.devices) add(idOf(profile), "local", profile);
  for (const profile of stored) add(idOf(profile), "stored", profile);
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
    // People type "rtx3060" and "1080ti".
    const names = [name, name.replaceAll(" ", "")];
    const text = [...names, node, driver_version, capability, architecture].join(" ").toLowerCase();
    return words.every((word) => text.includes(word) || uuid?.toLowerCase().startsWith(word));
  });
}
