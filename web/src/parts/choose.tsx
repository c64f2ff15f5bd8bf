import type { VNode } from "preact";
import { useState } from "preact/hooks";

import type { Choice } from "../api/types";
import { choose, type ChoiceDraft, type Subject } from "../api/writes";
import { dimensions } from "../format";
import { plainDimensions, TextInput } from "./controls";
import { WriteButton, WriteForm } from "./write";

/** A spec or kernel, with a label for each value that a pin gives. */
export interface Chooser {
  subject: Subject;
  labels: Record<string, string>;
}

export const LAUNCH_LABELS = { block: "Block", dynamic_shared: "Dynamic shared" };

/** What a form starts with. */
export interface Proposal {
  gpu: string;
  values: Choice["values"];
  elements?: string;
}

function typedValues(subject: Subject, values: Choice["values"]): ChoiceDraft["values"] {
  const texts = Object.fromEntries(Object.entries(values).map(([name, it]) => [name, `${it}`]));
  if ("spec" in subject || values["block"] === undefined) return texts;
  const { block, block_y = 1, block_z = 1, dynamic_shared } = values;
  return {
    block: dimensions([block, block_y, block_z], "x"),
    dynamic_shared: dynamic_shared ? `${dynamic_shared}` : "",
  };
}

const ADVICE = {
  Pin: "Programs get these values on this GPU. A pin that would not launch is refused.",
  Ban: "Programs never get these values on this GPU. Leave a value blank to ban it at any setting.",
};

interface ChoiceProps {
  chooser: Chooser;
  proposal: Proposal;
}

function ChoiceForm(props: ChoiceProps & { method: "Pin" | "Ban"; onDone: () => void }): VNode {
  const { method, proposal, onDone } = props;
  const { subject, labels } = props.chooser;
  const [draft, setDraft] = useState<ChoiceDraft>({
    gpu: proposal.gpu,
    values: typedValues(subject, proposal.values),
    elements: proposal.elements ?? "",
    note: "",
  });
  const input = (label: string, name: "gpu" | "elements" | "note", placeholder: string): VNode => (
    <TextInput
      label={label}
      name={name}
      placeholder={placeholder}
      text={draft[name]}
      onText={(text) => setDraft({ ...draft, [name]: text })}
    />
  );
  const values = Object.fromEntries(
    Object.entries(draft.values).map(([name, text]) => [name, plainDimensions(text)]),
  );
  const write = choose(method, subject, { ...draft, values });
  return (
    <WriteForm label={method} write={write} onDone={onDone}>
      <p class="muted">{ADVICE[method]}</p>
      <div class="fields">
        {Object.entries(labels).map(([name, label]) => (
          <TextInput
            label={label}
            name={name}
            text={draft.values[name] ?? ""}
            onText={(text) => setDraft({ ...draft, values: { ...draft.values, [name]: text } })}
          />
        ))}
        {input("Only near this size", "elements", "any size")}
      </div>
      <div class="fields">
        {input("GPU or architecture", "gpu", "this machine’s")}
        {input("Note", "note", "why")}
      </div>
    </WriteForm>
  );
}

export function PinAndBan(props: ChoiceProps): VNode {
  return (
    <>
      {(["Pin", "Ban"] as const).map((method) => (
        <WriteButton label={method} title={`${method} values`}>
          {(close) => <ChoiceForm {...props} method={method} onDone={close} />}
        </WriteButton>
      ))}
    </>
  );
}
