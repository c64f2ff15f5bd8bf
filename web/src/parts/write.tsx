import { createContext, type ComponentChildren, type VNode } from "preact";
import { useContext, useState } from "preact/hooks";

import { mayWrite, useSession } from "../api/session";
import type { Change } from "../api/types";
import { undo, type Write, type Written } from "../api/writes";
import { counted, sentence } from "../format";
import { Command, commandLine } from "./command";
import { Dialog, Failure, type Parent } from "./layout";

const ReportContext = createContext<(written: Written) => void>(() => undefined);

interface FormProps extends Parent {
  label: string;
  write: Write;
  onDone?: () => void;
}

/** The one way to change the store. It shows the matching command, and is busy until answered. */
export function WriteForm({ label, write, onDone, children }: FormProps): VNode {
  const report = useContext(ReportContext);
  const [state, setState] = useState<{ busy?: boolean; error?: Error }>({});
  const onSubmit = async (event: Event): Promise<void> => {
    event.preventDefault();
    setState({ busy: true });
    try {
      report(await write.send());
      setState({});
      onDone?.();
    } catch (error) {
      setState({ error: error as Error });
    }
  };
  return (
    <form class="write" aria-busy={state.busy} onSubmit={onSubmit}>
      {children}
      {state.error && <Failure error={state.error} />}
      <Command text={commandLine(write.command)} />
      <button class="primary" disabled={state.busy}>
        {state.busy ? "Working…" : label}
      </button>
    </form>
  );
}

interface OpenerProps {
  label: string;
  title: string;
  children: (close: () => void) => ComponentChildren;
}

/** A button that opens a dialog, for those who may write. */
export function WriteButton({ label, title, children }: OpenerProps): VNode | null {
  const [open, setOpen] = useState(false);
  if (!mayWrite(useSession())) return null;
  const close = (): void => setOpen(false);
  return (
    <>
      <button onClick={() => setOpen(true)}>{label}</button>
      {open && (
        <Dialog title={title} onClose={close}>
          {children(close)}
        </Dialog>
      )}
    </>
  );
}

/** Asks before a write that needs no input. */
export function Confirm({ title, label, write, onDone, children }: FormProps & { title: string }) {
  // If a list moves under an open dialog, the key closes it before it can act on another row.
  return (
    <WriteButton key={write.command.join()} label={label} title={title}>
      {(close) => (
        <WriteForm
          label={label}
          write={write}
          onDone={() => {
            close();
            onDone?.();
          }}
        >
          <p>{children}</p>
        </WriteForm>
      )}
    </WriteButton>
  );
}

export const ACTIONS: Record<Change["action"], string> = {
  store: "Stored",
  pin: "Pinned",
  ban: "Banned",
  remove: "Removed",
  import: "Imported",
  undo: "Took back",
  sync: "Synced",
};

export function changeText({ summary, added, replaced, removed }: Change): string {
  const others = added + replaced + removed - 1;
  return others > 0 ? `${summary}, and ${counted(others, "more record")}` : summary;
}

function Receipt({ written, onClose }: { written: Written; onClose: () => void }): VNode {
  const { change, notes = [] } = written;
  const replaced = change?.records.filter(({ after }) => after !== null) ?? [];
  return (
    <aside class="receipt" role="status" aria-label="Last change">
      <header>
        <p>{change ? `${ACTIONS[change.action]}: ${changeText(change)}` : "Nothing changed."}</p>
        <button onClick={onClose}>Dismiss</button>
      </header>
      {[...replaced.slice(0, 3).map(({ before }) => `it replaced ${before}`), ...notes].map(
        (note) => (
          <p class="muted small">{sentence(note)}</p>
        ),
      )}
      {change && <WriteForm key={change.id} label="Undo" write={undo(change.id)} />}
    </aside>
  );
}

/** Says what the last write among its children did, and offers to take it back. */
export function WithReceipt({ children }: Parent): VNode {
  const [written, setWritten] = useState<Written>();
  return (
    <ReportContext.Provider value={setWritten}>
      {children}
      {written && <Receipt written={written} onClose={() => setWritten(undefined)} />}
    </ReportContext.Provider>
  );
}
