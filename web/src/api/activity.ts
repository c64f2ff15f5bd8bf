import { useEffect, useState } from "preact/hooks";

import type { Answer } from "./answer";
import { call, type ResponseOf, type Stored } from "./client";

export const MOST_SHOWN = 200;
const LONG_POLL_MS = 25_000;
const RETRY_MS = 3000;

function isWanted({ launch }: Stored, everything: boolean): boolean {
  if (launch === null) return false;
  return everything || launch.repaired || launch.verdict === "fails" || launch.findings.length > 0;
}

type Show = (launches: Stored[]) => void;

/** Shows what it has found while it looks further back. */
async function newestLaunches(everything: boolean, signal: AbortSignal, show: Show) {
  let found: Stored[] = [];
  let cursor: number | null = null;
  do {
    const request = { kind: "launch", newest_first: true, cursor } as const;
    const page: ResponseOf<"List"> = await call("List", request, signal);
    const wanted = page.records.filter((record) => isWanted(record, everything));
    found = [...found, ...wanted].slice(0, MOST_SHOWN);
    if (wanted.length > 0) show(found);
    cursor = page.next_cursor;
  } while (cursor !== null && found.length < MOST_SHOWN);
  return found;
}

async function follow(everything: boolean, signal: AbortSignal, show: Show) {
  // The revision comes first, so that nothing is lost between the listing and the watch.
  let { revision } = await call("Status", {}, signal);
  let launches = await newestLaunches(everything, signal, show);
  const identity = (record: Stored) => record.key + record.owner;
  while (!signal.aborted) {
    launches = launches.slice(0, MOST_SHOWN);
    show(launches);
    const news = await call(
      "Watch",
      { after_revision: revision, kinds: ["launch"], wait_ms: LONG_POLL_MS },
      signal,
    );
    revision = news.revision;
    const changed = new Set(news.records.map(identity));
    launches = [
      ...news.records.filter((record) => isWanted(record, everything)).reverse(),
      ...launches.filter((record) => !changed.has(identity(record))),
    ];
  }
}

/** The newest launches, kept up to date. It reconnects by itself. */
export function useActivity(everything: boolean): Answer<Stored[]> {
  const [state, setState] = useState<{ value?: Stored[]; error?: Error }>({});
  const [attempt, setAttempt] = useState(0);

  useEffect(() => {
    const cancel = new AbortController();
    let retry: number | undefined;
    follow(everything, cancel.signal, (value) => setState({ value })).catch((error: Error) => {
      if (cancel.signal.aborted) return;
      setState({ error });
      retry = setTimeout(() => setAttempt(attempt + 1), RETRY_MS);
    });
    return () => {
      clearTimeout(retry);
      cancel.abort();
    };
  }, [everything, attempt]);

  const loading = state.value === undefined && state.error === undefined;
  return { ...state, loading, reload: () => setAttempt(attempt + 1) };
}
