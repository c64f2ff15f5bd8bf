import { storedToken } from "./token";
import type { Dim3, Methods, Record as Stored } from "./types";

export type { Stored };

/** What the service reads: any field may be left out, and sizes may be text such as "48K". */
export type Input<T> = T extends number | Dim3
  ? T | string
  : T extends Array<infer Item>
    ? Array<Input<Item>>
    : T extends object
      ? { [Field in keyof T]?: Input<T[Field]> }
      : T;

export type Method = keyof Methods;
export type RequestOf<M extends Method> = Input<Methods[M]["request"]>;
export type ResponseOf<M extends Method> = Methods[M]["response"];

interface RefusalBody {
  error?: string;
  /** The field of the request that is at fault, and what `error` says after its name. */
  field?: string;
  complaint?: string;
}

export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly body: RefusalBody,
  ) {
    super(body.error ?? `the answer was HTTP ${status}`);
  }
}

export const isUnauthorized = (error: unknown) => error instanceof Refusal && error.status === 401;

export const isBadInput = (error: unknown): boolean =>
  error instanceof Refusal && error.status === 400;

/** For a promise's `catch`: gives `otherwise` if the service has no answer to that input. */
export function ifRefused<T>(otherwise: T): (error: unknown) => T {
  return (error) => {
    if (error instanceof Refusal && [400, 404].includes(error.status)) return otherwise;
    throw error;
  };
}

const STRING_OR_LONG_INTEGER = /"(?:[^"\\]|\\.)*"|(?<=[:,[])-?\d{16,}(?=[,}\]])/g;

/** An integer that a double would round arrives as text, which `count` and the service both read. */
function parseExactly(json: string): unknown {
  if (!/[:,[]-?\d{16}/.test(json)) return JSON.parse(json);
  const quote = (token: string): string =>
    token.startsWith('"') || Number.isSafeInteger(Number(token)) ? token : `"${token}"`;
  return JSON.parse(json.replace(STRING_OR_LONG_INTEGER, quote));
}

export async function call<M extends Method>(
  method: M,
  request: RequestOf<M>,
  signal?: AbortSignal,
): Promise<ResponseOf<M>> {
  const token = storedToken();
  const response = await fetch(`api/${method}`, {
    method: "POST",
    headers: {
      "Content-Type": "application/json",
      ...(token === null ? {} : { Authorization: `Bearer ${token}` }),
    },
    body: JSON.stringify(request),
    signal,
  }).catch(() => {
    throw new Error("the daemon does not answer: run gpuprobe dashboard to start it");
  });
  if (response.ok) return parseExactly(await response.text()) as ResponseOf<M>;
  throw new Refusal(response.status, (await response.json().catch(() => ({}))) as RefusalBody);
}

/** Every page of a listing. */
export async function listAll(request: RequestOf<"List">, signal?: AbortSignal): Promise<Stored[]> {
  let records: Stored[] = [];
  let cursor: number | null = null;
  do {
    const page: ResponseOf<"List"> = await call(
      "List",
      { ...request, page_size: 10_000, cursor },
      signal,
    );
    records = records.concat(page.records);
    cursor = page.next_cursor;
  } while (cursor !== null);
  return records;
}

/** The bodies of one kind among some records. */
export function bodies<Kind extends keyof Stored>(records: Stored[], kind: Kind) {
  return records.map((record) => record[kind]).filter((body) => body != null);
}
