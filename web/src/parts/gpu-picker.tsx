import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { useLoad, type Answer } from "../api/answer";
import {
  findGpu,
  searchCatalog,
  searchStored,
  typicalGpus,
  type Gpu,
  type TypicalQuery,
} from "../api/fleet";
import { useSession } from "../api/session";
import { params, setParams } from "../route";
import { Combobox } from "./controls";
import { Await, Empty, Notice } from "./layout";

const MOST_OWN_OFFERED = 4;
const MOST_OFFERED = 10;

/** What tells a card from others of its model. */
export function whereIs({ id, profile, shelf }: Gpu): string {
  const { node, index, driver_version: driver } = profile;
  if (node !== null) return index === null ? node : `${node} #${index}`;
  if (shelf !== "stored") return shelf;
  return [`imported …${id.slice(-4)}`, driver && `driver ${driver}`].filter(Boolean).join(", ");
}

async function loadOffers(search: string, signal: AbortSignal): Promise<Gpu[]> {
  const [own, catalog] = await Promise.all([
    searchStored({ search, pageSize: MOST_OWN_OFFERED }, signal),
    searchCatalog(search, signal),
  ]);
  return [...own.gpus, ...catalog];
}

interface PickerProps {
  most: number;
  /** The GPUs are lines in a plot. */
  colored?: boolean;
}

function Picker({ gpus, most, colored }: PickerProps & { gpus: Gpu[] }): VNode {
  const group = useRef<HTMLDivElement>(null);
  const [text, setText] = useState<string | null>(null);
  const offers = useLoad(loadOffers, text);
  const ids = params("gpu").filter(Boolean);
  // An empty value stands for none, where no value at all means the typical ones.
  const choose = (chosen: string[]): void => setParams({ gpu: chosen.length > 0 ? chosen : "" });
  const drop = (gpu: Gpu): void => {
    choose(ids.filter((id) => id !== gpu.id));
    group.current?.querySelector("input")?.focus();
  };
  const options = (offers.value ?? [])
    .filter((gpu) => !ids.includes(gpu.id))
    .slice(0, MOST_OFFERED)
    .map((gpu) => ({ value: gpu.id, label: gpu.label, detail: whereIs(gpu) }));
  const hasTwin = (gpu: Gpu): boolean => gpus.some((it) => it !== gpu && it.label === gpu.label);
  return (
    <div ref={group} class="picker" role="group" aria-label="GPUs">
      {gpus.map((gpu, index) => (
        <span key={gpu.id} class="chip" title={whereIs(gpu)}>
          {colored && <i class={`swatch series-${index}`} />}
          <span>
            {gpu.label} {hasTwin(gpu) && <span class="muted">{whereIs(gpu)}</span>}
          </span>
          <button aria-label={`Remove ${gpu.label}`} onClick={() => drop(gpu)}>
            ×
          </button>
        </span>
      ))}
      <Combobox
        key="add"
        label="Add a GPU"
        text={text}
        options={ids.length < most ? options : []}
        answer={offers}
        empty={ids.length < most ? undefined : `This page takes ${most} GPUs. Remove one first.`}
        onText={setText}
        onPick={(id) => choose([...ids, id])}
      />
    </div>
  );
}

interface Chosen {
  gpus: Gpu[];
  missing: string[];
}

async function loadChosen(ids: string[], signal: AbortSignal): Promise<Chosen> {
  const found = await Promise.all(ids.map((id) => findGpu(id, signal)));
  return {
    // A loose name in a link stays the GPU's id, so that its chip can remove it.
    gpus: ids.flatMap((id, index) => (found[index] ? { ...found[index], id } : [])),
    missing: ids.filter((_, index) => found[index] === undefined),
  };
}

/** Writes the typical GPUs into the URL, so that a link shows the same ones whatever is stored later. */
function ChooseTypical(props: { query: TypicalQuery; onFound: (gpus: Gpu[]) => void }): VNode {
  const { query, onFound } = props;
  const answer = useLoad(typicalGpus, query);
  const gpus = answer.value;
  useLayoutEffect(() => {
    if (gpus === undefined) return;
    onFound(gpus);
    setParams({ gpu: gpus.map(({ id }) => id) });
  }, [gpus, onFound]);
  return <Await answer={{ ...answer, value: undefined }}>{() => null}</Await>;
}

interface ForGpusProps extends PickerProps {
  /** How many to start with, and which models among them. */
  typical: number;
  preferred?: string[];
  children: (gpus: Gpu[]) => ComponentChildren;
}

/** Lets the user choose GPUs, which the URL remembers, and shows something for them. */
export function ForGpus({ typical, preferred = [], children, ...picker }: ForGpusProps): VNode {
  const isChosen = params("gpu").length > 0;
  const ids = [...new Set(params("gpu"))].filter(Boolean);
  // The typical GPUs come with their profiles, so those are not asked for again.
  const [first, setFirst] = useState<Gpu[]>();
  const revision = useSession().status?.revision;
  const [firstRevision] = useState(revision);
  const isAsFirst = revision === firstRevision && first?.map(({ id }) => id).join() === ids.join();
  const loaded = useLoad(loadChosen, isChosen && !isAsFirst ? ids.slice(0, picker.most) : null);
  if (!isChosen) return <ChooseTypical query={{ count: typical, preferred }} onFound={setFirst} />;
  const atFirst = first && { gpus: first, missing: [] };
  const answer: Answer<Chosen> = isAsFirst
    ? { value: atFirst, loading: false, reload: loaded.reload }
    : { ...loaded, value: loaded.value ?? atFirst };
  return (
    <Await answer={answer}>
      {({ gpus, missing }) => (
        <>
          <Picker gpus={gpus} {...picker} />
          {ids.length > picker.most && (
            <Notice tone="warn">
              This page takes {picker.most} GPUs, so it shows the first {picker.most} of your{" "}
              {ids.length}.
            </Notice>
          )}
          {missing.length > 0 && (
            <Notice tone="warn">
              <span>This daemon does not know {missing.join(" or ")}.</span>
              <button onClick={() => setParams({ gpu: ["", ...gpus.map(({ id }) => id)] })}>
                Leave out
              </button>
            </Notice>
          )}
          {gpus.length > 0 ? (
            children(gpus)
          ) : (
            <Empty title="No GPU is chosen">Add one above.</Empty>
          )}
        </>
      )}
    </Await>
  );
}
