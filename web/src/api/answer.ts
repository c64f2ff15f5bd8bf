import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

import { call, type Method, type RequestOf, type ResponseOf } from "./client";
import { roleOf, useSession } from "./session";

export interface Answer<T> {
  /** While `loading`, this is the answer to the question before. */
  value?: T;
  error?: Error;
  loading: boolean;
  reload: () => void;
}

export type Loader<Question, T> = (question: Question, signal: AbortSignal) => Promise<T>;

interface Settled<T> {
  asked?: string;
  attempt?: number;
  value?: T;
  error?: Error;
}

const TYPING_PAUSE_MS = 60;

/**
 * Asks again whenever the question, which is plain data, or the store changes. A null question
 * waits. Pass "lasting" for an answer that no change to the store can alter, unless it is an error.
 */
export function useLoad<Question, T>(
  load: Loader<Question, T>,
  question: Question | null,
  lasting?: "lasting",
): Answer<T> {
  const session = useSession();
  const asked = JSON.stringify(question);
  const [attempt, setAttempt] = useState(0);
  const [last, setLast] = useState<Settled<T>>({});
  const revision = lasting && !last.error ? null : session.status?.revision;
  const store = [roleOf(session), !session.error, revision].join();
  const [storeSeen, setStoreSeen] = useState(store);
  const hasAsked = useRef(false);
  const running = useRef(false);

  // An ordinary effect would wait for a frame, and some pages ask several questions in turn.
  useLayoutEffect(() => {
    if (asked === "null") return undefined;
    const cancel = new AbortController();
    const settle = (outcome: Settled<T>): void => {
      if (cancel.signal.aborted) return;
      running.current = false;
      setLast({ asked, attempt, ...outcome });
    };
    running.current = true;
    const start = (): void => {
      load(JSON.parse(asked) as Question, cancel.signal).then(
        (value) => settle({ value }),
        (error: Error) => settle({ error }),
      );
    };
    const timer = hasAsked.current ? setTimeout(start, TYPING_PAUSE_MS) : void start();
    hasAsked.current = true;
    return () => {
      running.current = false;
      clearTimeout(timer);
      cancel.abort();
    };
  }, [load, asked, attempt, storeSeen]);

  // A load that is under way finishes first, or a busy store would never let one finish.
  useEffect(() => {
    if (!running.current) setStoreSeen(store);
  }, [store, last]);

  return {
    value: last.value,
    error: last.error,
    loading: last.asked !== asked || last.attempt !== attempt,
    reload: () => setAttempt((count) => count + 1),
  };
}

function ask<M extends Method>(
  question: [M, RequestOf<M>],
  signal: AbortSignal,
): Promise<ResponseOf<M>> {
  return call(question[0], question[1], signal);
}

export function useCall<M extends Method>(
  method: M,
  request: RequestOf<M> | null,
): Answer<ResponseOf<M>> {
  return useLoad(ask<M>, request && ([method, request] as [M, RequestOf<M>]));
}
