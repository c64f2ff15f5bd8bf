// Each change that the dashboard can make, with the command that makes the same one.

import { assignments } from "../format";
import { call } from "./client";
import type { Gpu } from "./fleet";
import type { Change } from "./types";

export interface Written {
  change: Change | null;
  notes?: string[];
}

export interface Write {
  /** The arguments of `gpuprobe`. */
  command: string[];
  send: () => Promise<Written>;
}

// A shared daemon knows its caller, and takes that name instead.
const author = "dashboard";

/** What values are stored for. */
export type Subject = { spec: string } | { kernel: string; build: string | null };

export interface ChoiceDraft {
  gpu: string;
  /** As typed. A kernel's are "block", as in "32x8", and "dynamic_shared". */
  values: Record<string, string>;
  elements: string;
  note: string;
}

const option = (name: string, value = ""): string[] => (value === "" ? [] : [name, value]);

function withoutBlanks(values: Record<string, string | undefined>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) => (value ? [[name, value]] : [])),
  );
}

function valuesOfLaunch({ block = "", dynamic_shared }: ChoiceDraft["values"]) {
  const [x, y, ...rest] = block.split(/[x,]/);
  // The service refuses what is left of a block with a fourth dimension.
  return withoutBlanks({ block: x, block_y: y, block_z: rest.join("x"), dynamic_shared });
}

export function choose(method: "Pin" | "Ban", subject: Subject, draft: ChoiceDraft): Write {
  const { gpu, elements, note } = draft;
  const isSpec = "spec" in subject;
  const values = isSpec ? withoutBlanks(draft.values) : valuesOfLaunch(draft.values);
  const what = isSpec
    ? [subject.spec, ...assignments(values)]
    : [
        ...option("--stored", subject.kernel),
        ...option("--build", subject.build ?? ""),
        ...option("--block", draft.values["block"]),
        ...option("--shared", draft.values["dynamic_shared"]),
      ];
  const scope = [...option("--gpu", gpu), ...option("--elements", elements)];
  const gpus = gpu === "" ? [] : [{ name: gpu }];
  const request = { ...subject, gpus, values, elements: elements || null, note, author };
  return {
    command: ["params", method.toLowerCase(), ...what, ...scope, ...option("--note", note)],
    send: () => call(method, request),
  };
}

/** Removes one value by its key, or a spec with its values by its name. */
export const removeValues = (name: string): Write => ({
  command: ["params", "remove", name],
  send: () => call("RemoveValues", { name, author }),
});

/** Removes a program, a build, or a GPU by its UUID. */
export const remove = (name: string): Write => ({
  command: ["remove", name],
  send: () => call("Remove", { name, author }),
});

/** A name would remove every imported card of that model, so one with no UUID goes by its key. */
export function removeGpu({ id, profile }: Gpu): Write {
  if (profile.uuid !== null) return remove(profile.uuid);
  return {
    command: ["call", "Delete", JSON.stringify({ keys: [id] })],
    send: () => call("Delete", { keys: [id], author }),
  };
}

export const importListing = (text: string): Write => ({
  command: ["import", "listing.txt"],
  send: () => call("Import", { files: [{ name: "the listing", text }], author }),
});

export const undo = (change: number): Write => ({
  command: ["undo", `${change}`],
  send: () => call("Undo", { change, author }),
});
