import { bodies, call, listAll } from "./client";
import type { Binary, Kernel } from "./types";

export interface KernelQuery {
  search: string;
  /** The key of a binary, to see its kernels alone. */
  binary: string;
  cursor: string | null;
  pageSize: number;
}

export interface KernelPage {
  kernels: Kernel[];
  total: number;
  next: number | null;
  binary?: Binary;
}

export async function loadKernels(query: KernelQuery, signal: AbortSignal): Promise<KernelPage> {
  const { search, binary, cursor, pageSize } = query;
  if (binary === "") {
    const page = await call(
      "List",
      { kind: "kernel", search, cursor, page_size: pageSize },
      signal,
    );
    return { kernels: bodies(page.records, "kernel"), total: page.total, next: page.next_cursor };
  }
  const [file] = bodies((await call("List", { keys: [binary] }, signal)).records, "binary");
  if (file === undefined) throw new Error("that binary is not stored");
  const ids = [...new Set(file.kernels)];
  const end = Number(cursor) + pageSize;
  const keys = ids.slice(Number(cursor), end).map((id) => `kernel/${id}`);
  const records = keys.length === 0 ? [] : (await call("List", { keys }, signal)).records;
  const total = ids.length;
  const next = end < total ? end : null;
  return { kernels: bodies(records, "kernel"), total, next, binary: file };
}

/** These kernels as one binary holds them. The store may have more images under their names. */
export async function imagesIn(binary: Binary, kernels: Kernel[], signal: AbortSignal) {
  const ids = new Set(binary.kernels);
  const lists = kernels.map(({ name }) => listAll({ kind: "kernel", subject: name }, signal));
  const own = bodies((await Promise.all(lists)).flat(), "kernel").filter(({ id }) => ids.has(id));
  return [...new Map(own.map((image) => [image.id, image])).values()];
}

/** The first image of each name. */
export function distinctKernels(images: Kernel[]): Kernel[] {
  const seen = new Set<string>();
  return images.filter(({ name }) => !seen.has(name) && seen.add(name));
}

export const readableName = (kernel: Kernel) =>
  kernel.demangled.replace(/^void /, "") || kernel.name;
