import { useEffect, useRef, useState } from "preact/hooks";

import { call, type Method, type RequestOf, type ResponseOf } from "./client";

export interface Answer<T> {
  /** While `loading`, this is the answer to the question before. */
  value?: T;
  error?: Error;
  loading: boolean;
  reload: () => void;
}

export type Loader<Question, T> = (question: Question, signal: AbortSignal) => Promise<T>;

const TYPING_PAUSE_MS = 60;

/** Asks again whenever the question, which is plain data, changes. A null question waits. */
export function useLoad<Question, T>(
  load: Loader<Question, T>,
  question: Question | null,
): Answer<T> {
  const asked = JSON.stringify(question);
  const [attempt, setAttempt] = useState(0);
  const [last, setLast] = useState<{ asked?: string; attempt?: number; value?: T; error?: Error }>(
    {},
  );
  const pause = useRef(0);

  useEffect(() => {
    if (asked === "null") return undefined;
    const cancel = new AbortController();
    const settle = (outcome: { value?: T; error?: Error }) => {
      if (!cancel.signal.aborted) setLast({ asked, attempt, ...outcome });
    };
    const timer = setTimeout(() => {
      load(JSON.parse(asked) as Question, cancel.signal).then(
        (value) => settle({ value }),
        (error: Error) => settle({ error }),
      );
    }, pause.current);
    pause.current = TYPING_PAUSE_MS;
    return () => {
      clearTimeout(timer);
      cancel.abort();
    };
  }, [load, asked, attempt]);

  return {
    value: last.value,
    error: last.error,
    loading: last.asked !== asked || last.attempt !== attempt,
    reload: () => setAttempt((count) => count + 1),
  };
}

function ask<M extends Method>(question: [M, RequestOf<M>], signal: AbortSignal) {
  return call(question[0], question[1], signal);
}

export function useCall<M extends Method>(
  method: M,
  request: RequestOf<M> | null,
): Answer<ResponseOf<M>> {
  return useLoad(ask<M>, request && ([method, request] as [M, RequestOf<M>]));
}
