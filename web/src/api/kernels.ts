import { bodies, call, listAll } from "./client";
import type { Kernel } from "./types";

/** The first image of each name. */
export function distinctKernels(images: Kernel[]): Kernel[] {
  const seen = new Set<string>();
  return images.filter(({ name }) => !seen.has(name) && seen.add(name));
}

export const readableName = (kernel: Pick<Kernel, "name" | "demangled">): string =>
  kernel.demangled.replace(/^void |\(anonymous namespace\)::/g, "") || kernel.name;

/** The program of a build that is named as in "app@1a2b3c4d5e6f". */
export const programOf = (build: string): string => build.replace(/@[^@]*$/, "");

async function idsInBuild(build: string, signal: AbortSignal): Promise<Set<string>> {
  const { programs } = await call("Programs", { name: build }, signal);
  const keys = [programs[0]?.builds[0]?.key ?? ""];
  const [binary] = bodies((await call("List", { keys }, signal)).records, "binary");
  return new Set(binary?.kernels);
}

export interface KernelQuery {
  name: string;
  /** Of any image, in place of the name. */
  id: string;
  /** Empty for the build that the service would choose. */
  build: string;
}

export interface BuiltKernel {
  images: Kernel[];
  build: string | null;
}

/** A kernel as one build holds it. The store may have more images under its name. */
export async function loadKernel(query: KernelQuery, signal: AbortSignal): Promise<BuiltKernel> {
  const byId = query.id === "" ? [] : await listAll({ keys: [`kernel/${query.id}`] }, signal);
  const name = byId[0]?.kernel?.name ?? query.name;
  // Any GPU will do, since only the build that the answer names is wanted.
  const request = { gpus: [{ name: "sm_90" }], launches: [{ kernel: name }] };
  const [records, checked] = await Promise.all([
    listAll({ kind: "kernel", subject: name }, signal),
    call("Check", { ...request, build: query.build || null }, signal).catch(
      (error: Error) => error,
    ),
  ]);
  const images = bodies(records, "kernel");
  if (images.length === 0) return { images, build: null };
  if (checked instanceof Error) throw checked;
  const build = checked.results[0]?.build ?? null;
  if (build === null) return { images, build };
  const ids = await idsInBuild(build, signal);
  return { images: images.filter(({ id }) => ids.has(id)), build };
}

/** The readable form of a mangled name, if that kernel is stored. */
export async function loadReadableName(name: string, signal: AbortSignal): Promise<string | null> {
  const { records } = await call("List", { kind: "kernel", subject: name, page_size: 1 }, signal);
  const kernel = records[0]?.kernel;
  return kernel ? readableName(kernel) : null;
}
