import { modelName } from "../format";
import { call, ifRefused, listAll, type Input, type Stored } from "./client";
import type { GpuRef, Profile } from "./types";

export type Shelf = "local" | "stored" | "catalog" | "architecture";

export interface Gpu {
  /** Names it in URLs: a UUID, a record's key, or a name in the catalog. */
  id: string;
  label: string;
  shelf: Shelf;
  profile: Profile;
}

export interface GpuPage {
  gpus: Gpu[];
  total: number;
  next: number | null;
}

export interface GpuQuery {
  search: string;
  cursor?: string | null;
  pageSize: number;
}

export const isOwn = (gpu: Gpu): boolean => gpu.shelf === "local" || gpu.shelf === "stored";

const isUuid = (id: string): boolean => /^(GPU|MIG)-/.test(id);
const isKey = (id: string): boolean => id.startsWith("device/");

function ownGpu(profile: Profile, shelf: Shelf, otherId: string): Gpu {
  const id = profile.uuid !== null && isUuid(profile.uuid) ? profile.uuid : otherId;
  return { id, label: modelName(profile.name), shelf, profile };
}

const storedIn = (records: Stored[]): Gpu[] =>
  records.flatMap(({ device, key }) => (device ? ownGpu(device, "stored", key) : []));

/** What the service made of a name, which may be one of the user's own cards. */
export function namedGpu(profile: Profile): Gpu {
  const label = modelName(profile.name);
  const { source } = profile;
  if (source === "probed" || source === "imported") return ownGpu(profile, "stored", label);
  return { id: label, label, shelf: source, profile };
}

export async function namedGpus(names: string[], signal: AbortSignal): Promise<Gpu[]> {
  const { devices } = await call("Devices", { gpus: names.map((name) => ({ name })) }, signal);
  return devices.map(namedGpu);
}

export async function loadLocal(
  signal: AbortSignal,
): Promise<{ gpus: Gpu[]; probeError: string | null }> {
  const { devices, probe_error } = await call("Devices", {}, signal);
  const gpus = devices.map((profile, index) => ownGpu(profile, "local", `${index}`));
  return { gpus, probeError: probe_error };
}

/** The catalog's cards for what was typed, or the widely owned ones if nothing was. */
export async function searchCatalog(search: string, signal: AbortSignal): Promise<Gpu[]> {
  if (search.trim() === "") return namedGpus(["common"], signal);
  const { devices } = await call("Devices", { search }, signal);
  if (devices.length > 0) return devices.map(namedGpu);
  // An architecture, such as sm_86, is a name but no card.
  const named = await namedGpus([search], signal).catch(ifRefused([]));
  return named.filter((gpu) => !isOwn(gpu));
}

/** The newest profile of each stored GPU, the latest first. */
export async function searchStored(query: GpuQuery, signal: AbortSignal): Promise<GpuPage> {
  const list = async (search: string): Promise<GpuPage> => {
    const page = { cursor: query.cursor, page_size: query.pageSize, newest_first: true };
    const found = await call("List", { kind: "device", subject: "*", search, ...page }, signal);
    return { gpus: storedIn(found.records), total: found.total, next: found.next_cursor };
  };
  const page = await list(query.search);
  if (page.total > 0 || query.search.trim() === "") return page;
  // A stored card has the driver's name, and the catalog knows what else people call it.
  const [card] = (await call("Devices", { search: query.search }, signal)).devices;
  return card ? list(modelName(card.name)) : page;
}

export async function findGpu(id: string, signal: AbortSignal): Promise<Gpu | undefined> {
  if (!isUuid(id) && !isKey(id)) return (await namedGpus([id], signal).catch(ifRefused([])))[0];
  const filter = isKey(id) ? { keys: [id] } : { subject: id };
  const newest = { kind: "device", newest_first: true, page_size: 1 } as const;
  const [local, stored] = await Promise.all([
    loadLocal(signal),
    call("List", { ...newest, ...filter }, signal),
  ]);
  return [...local.gpus, ...storedIn(stored.records)].find((gpu) => gpu.id === id);
}

/** A GPU's stored profiles, newest first. */
export function loadHistory({ id, profile }: Gpu, signal: AbortSignal): Promise<Stored[]> {
  const filter = profile.uuid === null ? { keys: [id] } : { subject: profile.uuid };
  return listAll({ kind: "device", newest_first: true, ...filter }, signal);
}

/** The profile travels, since a name could mean another variant of the card. */
export function referenceTo(gpu: Gpu): Input<GpuRef> {
  return { profile: { ...gpu.profile, attributes: {}, free_memory: null } };
}

export interface TypicalQuery {
  count: number;
  /** Models that the page has something to say about. */
  preferred: string[];
}

/** One of each preferred or own model, then widely owned cards of other architectures. */
export async function typicalGpus(query: TypicalQuery, signal: AbortSignal): Promise<Gpu[]> {
  const { count, preferred } = query;
  const [local, stored, common, ...named] = await Promise.all([
    loadLocal(signal),
    searchStored({ search: "", pageSize: count }, signal),
    searchCatalog("", signal),
    ...preferred.slice(0, count).map((name) => findGpu(name, signal)),
  ]);
  const chosen: Gpu[] = [];
  const offer = (gpu: Gpu | undefined, fact: "name" | "compute_capability"): void => {
    if (gpu === undefined || chosen.length === count) return;
    if (chosen.every((it) => it.profile[fact] !== gpu.profile[fact])) chosen.push(gpu);
  };
  for (const gpu of [local.gpus[0], ...named, ...local.gpus, ...stored.gpus]) offer(gpu, "name");
  for (const gpu of common) offer(gpu, "compute_capability");
  const capability = (gpu: Gpu): number => Number(gpu.profile.compute_capability);
  return chosen.sort((a, b) => capability(a) - capability(b));
}
