import type { ComponentChildren, VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

import type { Answer } from "../api/answer";
import { isBadInput, Refusal } from "../api/client";
import { sentence } from "../format";
import { linkBack } from "../route";
import { Command } from "./command";

export interface Parent {
  children?: ComponentChildren;
}

interface PageProps extends Parent {
  title: string;
  lead?: ComponentChildren;
  back?: [label: string, path: string];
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
            <a class="back" href={linkBack(back[1])}>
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

export function Badge({
  tone = "plain",
  title,
  children,
}: Parent & { tone?: Tone; title?: string }) {
  return (
    <span class={`badge ${tone}`} title={title}>
      {children}
    </span>
  );
}

export function Notice({
  tone = "info",
  role,
  children,
}: Parent & { tone?: Tone; role?: "status" }) {
  return (
    <div class={`notice ${tone}`} role={role ?? (tone === "bad" ? "alert" : "note")}>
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
      {command && <Command text={command} />}
    </div>
  );
}

interface DialogProps extends Parent {
  title: string;
  aside?: ComponentChildren;
  onClose: () => void;
}

export function Dialog({ title, aside, onClose, children }: DialogProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing it before it is removed gives the focus back to what opened it.
    return () => element?.close();
  }, []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <header>
        <h2>{title}</h2>
        {aside}
        <button onClick={() => dialog.current?.close()}>Close</button>
      </header>
      {children}
    </dialog>
  );
}

/** Marks the input that an error is about, and gives the message with that input's label. */
function useBlame(error: Error): string {
  const [message, setMessage] = useState<string>();
  useLayoutEffect(() => {
    const { field, complaint } = error instanceof Refusal ? error.body : {};
    const scope = document.querySelector("dialog[open]") ?? document;
    const input = [...scope.querySelectorAll("input")].find(({ name }) => name === field);
    const label = input?.labels?.[0]?.textContent;
    setMessage(label && complaint ? label + complaint : undefined);
    input?.setAttribute("aria-invalid", "true");
    return () => input?.removeAttribute("aria-invalid");
  }, [error]);
  return message ?? sentence(error.message);
}

export function Failure({ error, retry }: { error: Error; retry?: () => void }): VNode {
  return (
    <Notice tone="bad">
      <span>{useBlame(error)}</span>
      {retry && !isBadInput(error) && <button onClick={retry}>Try again</button>}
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
