import { createContext } from "preact";
import { useContext, useLayoutEffect, useState } from "preact/hooks";

import { call, isUnauthorized } from "./client";
import { forgetToken, storedToken } from "./token";
import type { StatusResponse } from "./types";

export interface Session {
  /** Null when the daemon shows nothing without a token. */
  status: StatusResponse | null;
  tokenRefused: boolean;
  /** Why the daemon cannot be reached just now. */
  error?: Error;
}

const LONG_POLL_MS = 25_000;
const RETRY_MS = 2000;
// An import changes thousands of records, and pages need not ask again for each.
const SETTLE_MS = 200;

export const SessionContext = createContext<Session>({ status: null, tokenRefused: false });
export const useSession = (): Session => useContext(SessionContext);

export const roleOf = (session: Session): string => session.status?.role ?? "anonymous";
export const mayRead = (session: Session): boolean => roleOf(session) !== "anonymous";
export const mayWrite = (session: Session): boolean =>
  ["writer", "administrator"].includes(roleOf(session));

async function loadSession(signal: AbortSignal): Promise<Session> {
  try {
    return { status: await call("Status", {}, signal), tokenRefused: false };
  } catch (error) {
    if (!isUnauthorized(error)) throw error;
    if (storedToken() === null) return { status: null, tokenRefused: false };
    forgetToken();
    return { ...(await loadSession(signal)), tokenRefused: true };
  }
}

const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

async function follow(signal: AbortSignal, show: (news: Partial<Session>) => void): Promise<void> {
  while (!signal.aborted) {
    try {
      const session = await loadSession(signal);
      show({ ...session, error: undefined });
      // A browser allows six connections to a host, so tabs that nobody sees do not hold one.
      if (!mayRead(session) || document.hidden) return;
      const after_revision = session.status?.revision;
      await call("Watch", { after_revision, wait_ms: LONG_POLL_MS }, signal);
      await pause(SETTLE_MS);
    } catch (error) {
      if (signal.aborted) return;
      show({ error: error as Error });
      await pause(RETRY_MS);
    }
  }
}

/** Who the user is and what the store's revision is, kept up to date. It reconnects by itself. */
export function useFollowedSession(): Session | undefined {
  const [session, setSession] = useState<Session>();
  useLayoutEffect(() => {
    let cancel = new AbortController();
    const restart = (): void => {
      cancel.abort();
      cancel = new AbortController();
      void follow(cancel.signal, (news) =>
        setSession((before) => ({ status: null, tokenRefused: false, ...before, ...news })),
      );
    };
    restart();
    addEventListener("storage", restart);
    addEventListener("visibilitychange", restart);
    return () => {
      cancel.abort();
      removeEventListener("storage", restart);
      removeEventListener("visibilitychange", restart);
    };
  }, []);
  return session;
}
