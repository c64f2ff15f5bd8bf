import type { VNode } from "preact";

import { useLoad } from "../api/answer";
import { call } from "../api/client";
import { referenceTo, type Gpu } from "../api/fleet";
import { loadKernel, readableName, type BuiltKernel, type KernelQuery } from "../api/kernels";
import type { Kernel, SuggestResult } from "../api/types";
import { count, cudaVersion, dimensions, sentence, size } from "../format";
import { modelsWithValues, ValueList } from "../parts/choices";
import { LAUNCH_LABELS, PinAndBan, type Chooser, type Proposal } from "../parts/choose";
import { Field, typed } from "../parts/controls";
import { ForGpus } from "../parts/gpu-picker";
import { Await, Card, Empty, Page } from "../parts/layout";
import { JudgedBuild } from "../parts/names";
import { Table, type Column } from "../parts/table";
import { Glossary, Term } from "../parts/term";
import { TuningResults } from "../parts/tuning";
import { link, param, params } from "../route";
import { RESOURCE_COLUMNS } from "./stored";

const BACK: [string, string] = ["Kernels", "kernels"];
const ELEMENTS = "1000000";

interface Loaded extends BuiltKernel {
  /** What its values are stored under, if it has any. */
  valuesName?: string;
  models: string[];
}

async function load(query: KernelQuery, signal: AbortSignal): Promise<Loaded> {
  const built = await loadKernel(query, signal);
  const kernel = built.images[0]?.id ?? query.id;
  const [choice] = kernel === "" ? [] : (await call("Bind", { kernel }, signal)).choices;
  if (choice === undefined) return { ...built, models: [] };
  const valuesName = choice.kernel_name || kernel;
  return { ...built, valuesName, models: await modelsWithValues(valuesName, signal) };
}

interface Question {
  kernel: string;
  build: string | null;
  elements?: string;
  gpus: Gpu[];
}

async function loadSuggestions(
  { elements, gpus, ...kernel }: Question,
  signal: AbortSignal,
): Promise<SuggestResult[]> {
  const request = { ...kernel, gpus: gpus.map(referenceTo), problem: { elements } };
  const { results } = await call("Suggest", request, signal);
  return results.map((result, index) => ({ ...result, gpu: gpus[index]?.label ?? result.gpu }));
}

function proposalOf({ gpu, block, dynamic_shared }: SuggestResult): Proposal {
  if (block === null) return { gpu, values: {} };
  const [x, block_y, block_z] = block;
  return { gpu, values: { block: x, block_y, block_z, dynamic_shared: dynamic_shared ?? 0 } };
}

function Suggestions({ chooser, ...question }: Question & { chooser: Chooser }): VNode {
  const columns: Array<Column<SuggestResult>> = [
    { title: "GPU", kind: "text", cell: (it) => it.gpu },
    { title: "Grid", kind: "number", cell: (it) => it.grid && dimensions(it.grid) },
    { title: "Block", kind: "number", cell: (it) => it.block && dimensions(it.block) },
    { title: "Dynamic shared", kind: "number", cell: (it) => it.block && size(it.dynamic_shared) },
    { title: "Opt in to", kind: "number", cell: (it) => it.opt_in && size(it.opt_in) },
    { title: "Blocks per SM", kind: "number", cell: (it) => it.blocks_per_sm },
    {
      title: "From",
      kind: "text",
      cell: (it) => (it.reason ? sentence(it.reason) : <Term word={it.basis} />),
    },
    {
      title: "",
      kind: "actions",
      cell: (it) => <PinAndBan chooser={chooser} proposal={proposalOf(it)} />,
    },
  ];
  return (
    <Await answer={useLoad(loadSuggestions, question)}>
      {(rows) => (
        <>
          <Table rows={rows} columns={columns} />
          <Glossary words={rows.map((it) => it.basis)} />
          {rows.some((it) => it.opt_in !== null) && (
            <p class="muted small">
              To opt in, set <code>cudaFuncAttributeMaxDynamicSharedMemorySize</code> to that size
              before the launch.
            </p>
          )}
        </>
      )}
    </Await>
  );
}

const IMAGE_COLUMNS: Array<Column<Kernel>> = [
  ...RESOURCE_COLUMNS,
  { title: "Parameters", kind: "number", cell: (it) => size(it.parameter_bytes) },
  { title: "Barriers", kind: "number", cell: (it) => count(it.barriers) },
  {
    title: "Built by",
    kind: "number",
    cell: (it) => it.toolkit && `CUDA ${cudaVersion(it.toolkit)}`,
  },
];

function KernelDetail({ kernel, loaded }: { kernel: Kernel; loaded: Loaded }): VNode {
  const { images, build, valuesName, models } = loaded;
  const subject = { kernel: kernel.name, build };
  const chooser = { subject, labels: LAUNCH_LABELS };
  const calculator = (
    <a class="button" href={link("calculator", { ...subject, gpu: params("gpu") })}>
      Open in the calculator
    </a>
  );
  const mangled = kernel.demangled && kernel.demangled !== kernel.name && (
    <code>{kernel.name}</code>
  );
  const elements = typed("elements", ELEMENTS);
  return (
    <Page title={readableName(kernel)} code lead={mangled} back={BACK} actions={calculator}>
      <Card
        title="What to launch"
        aside={<Field label="Elements" name="elements" initial={ELEMENTS} />}
      >
        <JudgedBuild build={build} />
        <ForGpus typical={5} most={24} preferred={models}>
          {(gpus) => <Suggestions {...subject} elements={elements} gpus={gpus} chooser={chooser} />}
        </ForGpus>
      </Card>
      {valuesName && <TuningResults name={valuesName} />}
      {valuesName && <ValueList name={valuesName} chooser={chooser} />}
      <Card title="Images">
        <Table rows={images} columns={IMAGE_COLUMNS} />
      </Card>
    </Page>
  );
}

export function KernelPage(): VNode {
  const query = { name: param("name"), id: param("id"), build: param("build") };
  return (
    <Await answer={useLoad(load, query)}>
      {(loaded) =>
        loaded.images[0] ? (
          <KernelDetail kernel={loaded.images[0]} loaded={loaded} />
        ) : (
          <Page title={query.name || loaded.valuesName || query.id} code back={BACK}>
            <Card>
              <Empty title="This kernel is not stored" command="gpuprobe inspect FILE --store" />
            </Card>
            {loaded.valuesName && <ValueList name={loaded.valuesName} />}
          </Page>
        )
      }
    </Await>
  );
}
