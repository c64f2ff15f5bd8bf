import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

import { searchGpus, typicalGpus, useFleet, type Fleet, type Gpu } from "../api/fleet";
import { params, setParams } from "../route";
import { Combobox } from "./controls";
import { Await, Empty, Notice } from "./layout";

const MOST_OFFERED = 10;

/** What tells a card from others of its model. */
export function whereIs({ profile, shelf }: Gpu): string {
  if (profile.node === null) return shelf === "stored" ? "imported" : shelf;
  return profile.index === null ? profile.node : `${profile.node} #${profile.index}`;
}

function Picker({ fleet, gpus, most, colored }: PickerProps & { fleet: Fleet; gpus: Gpu[] }) {
  const [text, setText] = useState("");
  const ids = gpus.map((gpu) => gpu.id);
  // An empty value stands for none, where no value at all means the typical ones.
  const choose = (chosen: string[]) => setParams({ gpu: chosen.length > 0 ? chosen : "" });
  const options = searchGpus(fleet.gpus, text)
    .filter((gpu) => !gpus.includes(gpu))
    .slice(0, MOST_OFFERED)
    .map((gpu) => ({ value: gpu.id, label: gpu.label, detail: whereIs(gpu) }));
  return (
    <div class="picker" role="group" aria-label="GPUs">
      {gpus.map((gpu, index) => (
        <span class="chip" title={whereIs(gpu)}>
          {colored && <i class={`swatch series-${index}`} />}
          <span>{gpu.label}</span>
          <button
            aria-label={`Remove ${gpu.label}`}
            onClick={() => choose(ids.filter((id) => id !== gpu.id))}
          >
            ×
          </button>
        </span>
      ))}
      {gpus.length < most && (
        <Combobox
          key="add"
          label="Add a GPU"
          text={text}
          options={options}
          onText={setText}
          onPick={(id) => choose([...ids, id])}
        />
      )}
    </div>
  );
}

interface PickerProps {
  most: number;
  /** The GPUs are lines in a plot. */
  colored?: boolean;
}

interface ForGpusProps extends PickerProps {
  /** How many to start with. */
  typical: number;
  children: (gpus: Gpu[]) => ComponentChildren;
}

/** Lets the user choose GPUs, which the URL remembers, and shows something for them. */
export function ForGpus({ typical, children, ...picker }: ForGpusProps) {
  const ids = params("gpu").slice(0, picker.most);
  return (
    <Await answer={useFleet()}>
      {(fleet) => {
        const named = ids.flatMap((id) => fleet.byId.get(id) ?? []);
        const missing = ids.filter((id) => id !== "" && !fleet.byId.has(id));
        const gpus = ids.length === 0 ? typicalGpus(fleet, typical) : named;
        return (
          <>
            <Picker fleet={fleet} gpus={gpus} {...picker} />
            {missing.length > 0 && (
              <Notice tone="warn">This daemon does not know {missing.join(" or ")}.</Notice>
            )}
            {gpus.length > 0 ? (
              children(gpus)
            ) : (
              <Empty title="No GPU is chosen">Add one above.</Empty>
            )}
          </>
        );
      }}
    </Await>
  );
}
