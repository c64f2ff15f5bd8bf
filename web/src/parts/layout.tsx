import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";

import type { Answer } from "../api/answer";
import { isUnauthorized, Refusal } from "../api/client";
import { sentence } from "../format";

export interface Parent {
  children?: ComponentChildren;
}

interface PageProps extends Parent {
  title: string;
  lead?: ComponentChildren;
  back?: [label: string, href: string];
  actions?: ComponentChildren;
  /** The title is a name from code. */
  code?: boolean;
}

export function Page({ title, lead, back, actions, code, children }: PageProps) {
  useEffect(() => {
    document.title = `${title.slice(0, 80)} · gpuprobe`;
  }, [title]);
  return (
    <>
      <header class="page-head">
        <div>
          {back && (
            <a class="back" href={back[1]}>
              ← {back[0]}
            </a>
          )}
          <h1 class={code ? "code" : undefined}>{title}</h1>
          {lead && <p class="muted">{lead}</p>}
        </div>
        {actions && <div class="actions">{actions}</div>}
      </header>
      {children}
    </>
  );
}

export function Card(props: Parent & { title?: string; aside?: ComponentChildren }) {
  return (
    <section class="card" aria-label={props.title}>
      {props.title && (
        <header>
          <h2>{props.title}</h2>
          {props.aside}
        </header>
      )}
      {props.children}
    </section>
  );
}

export type Tone = "good" | "bad" | "warn" | "info" | "plain";

export function Badge({ tone = "plain", children }: Parent & { tone?: Tone }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Notice({ tone = "info", children }: Parent & { tone?: Tone }) {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "note"}>
      {children}
    </div>
  );
}

/** Says that there is nothing here, and what to do about it. */
export function Empty({ title, command, children }: Parent & { title: string; command?: string }) {
  return (
    <div class="empty">
      <h3>{title}</h3>
      {children && <p class="muted">{children}</p>}
      {command && <pre>{command}</pre>}
    </div>
  );
}

export function Failure({ error, retry }: { error: Error; retry?: () => void }) {
  // The service names a field by its place in the request, which nobody typed.
  const message = error.message.replace(/^(launch|launches|kernels|problem)(\[\d+\])?\./, "");
  const isBadInput = error instanceof Refusal && error.status === 400;
  return (
    <Notice tone="bad">
      <span>{sentence(message)}</span>
      {retry && !isBadInput && (
        <button onClick={isUnauthorized(error) ? () => location.reload() : retry}>Try again</button>
      )}
    </Notice>
  );
}

/** The loading and error states of an answer. An old answer fades while the next one loads. */
export function Await<T>(props: { answer: Answer<T>; children: (value: T) => ComponentChildren }) {
  const { value, error, loading, reload } = props.answer;
  if (error === undefined && value === undefined) {
    return (
      <div class="loading" role="status" aria-busy="true">
        Loading…
      </div>
    );
  }
  return (
    <div class="answer" aria-busy={loading}>
      {error ? <Failure error={error} retry={reload} /> : props.children(value as T)}
    </div>
  );
}
