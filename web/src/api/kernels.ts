import { bodies, call } from "./client";
import type { Kernel } from "./types";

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
  binaryName?: string;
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
  const end = Number(cursor) + pageSize;
  const keys = file.kernels.slice(Number(cursor), end).map((id) => `kernel/${id}`);
  const records = keys.length === 0 ? [] : (await call("List", { keys }, signal)).records;
  const total = file.kernels.length;
  const next = end < total ? end : null;
  return { kernels: bodies(records, "kernel"), total, next, binaryName: file.name };
}

/** The first image of each name. */
export function distinctKernels(images: Kernel[]): Kernel[] {
  const seen = new Set<string>();
  return images.filter(({ name }) => !seen.has(name) && seen.add(name));
}

export const readableName = (kernel: Kernel) =>
  kernel.demangled.replace(/^void /, "") || kernel.name;
