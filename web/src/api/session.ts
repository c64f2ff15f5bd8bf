import { createContext } from "preact";
import { useContext } from "preact/hooks";

import { call, isUnauthorized } from "./client";
import { forgetToken, storedToken } from "./token";
import type { StatusResponse } from "./types";

export interface Session {
  /** Null when the daemon shows nothing without a token. Only a hub lists nodes. */
  status: (StatusResponse & { nodes?: Array<{ name: string; stale: boolean }> }) | null;
  tokenRefused: boolean;
}

export async function loadSession(): Promise<Session> {
  try {
    return { status: await call("Status", {}), tokenRefused: false };
  } catch (error) {
    if (!isUnauthorized(error)) throw error;
    if (storedToken() === null) return { status: null, tokenRefused: false };
    forgetToken();
    return { ...(await loadSession()), tokenRefused: true };
  }
}

export const SessionContext = createContext<Session>({ status: null, tokenRefused: false });
export const useSession = () => useContext(SessionContext);

export const roleOf = (session: Session) => session.status?.role ?? "anonymous";
export const mayWrite = (session: Session) => ["writer", "administrator"].includes(roleOf(session));
