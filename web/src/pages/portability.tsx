import { useEffect, useRef } from "preact/hooks";

import { useLoad } from "../api/answer";
import { call, type Input } from "../api/client";
import { referenceTo, type Gpu } from "../api/fleet";
import {
  distinctKernels,
  imagesIn,
  loadKernels,
  readableName,
  type KernelQuery,
} from "../api/kernels";
import type { CheckResult, Kernel, Launch } from "../api/types";
import { Field, Search, typed } from "../parts/controls";
import { Findings, Terms, Verdict } from "../parts/findings";
import { ForGpus } from "../parts/gpu-picker";
import { Await, Card, Page } from "../parts/layout";
import { Pager } from "../parts/table";
import { link, param, setParams } from "../route";
import { BinaryFilter, kernelQuery, NameLink, NoKernels } from "./stored";

const PAGE_SIZE = 100;

const STATES = {
  fails: { tone: "bad", sign: "✕", text: "Fails" },
  warns: { tone: "warn", sign: "!", text: "Runs, with a warning" },
  unknown: { tone: "plain", sign: "?", text: "Unknown" },
  ok: { tone: "good", sign: "✓", text: "Runs" },
};

function stateOf({ verdict, findings }: CheckResult) {
  const warns = verdict === "ok" && findings.some(({ severity }) => severity === "warning");
  return STATES[warns ? "warns" : verdict];
}

interface Cell {
  kernel: Kernel;
  gpu: Gpu;
  result: CheckResult;
}

interface Question {
  query: KernelQuery;
  launch: Input<Launch>;
  gpus: Gpu[];
}

async function loadMap({ query, launch, gpus }: Question, signal: AbortSignal) {
  const page = await loadKernels(query, signal);
  const kernels = distinctKernels(page.kernels);
  const launches = kernels.map(({ name }) => ({ ...launch, kernel: name }));
  const images = page.binary && (await imagesIn(page.binary, kernels, signal));
  const request = { gpus: gpus.map(referenceTo), kernels: images, launches };
  const { results } = await call("Check", request, signal);
  const rows = kernels.map((kernel, row) => ({
    kernel,
    cells: gpus.flatMap((gpu, column): Cell[] => {
      const result = results[row * gpus.length + column];
      return result ? [{ kernel, gpu, result }] : [];
    }),
  }));
  const failures = (cells: Cell[]) => cells.filter((it) => it.result.verdict === "fails").length;
  return { ...page, gpus, rows: rows.sort((a, b) => failures(b.cells) - failures(a.cells)) };
}

type HeatMapData = Awaited<ReturnType<typeof loadMap>>;

/** The map is one stop for Tab, and the arrow keys move within it. */
function moveFocus(event: KeyboardEvent, columns: number) {
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  const cells = [...(event.currentTarget as HTMLElement).querySelectorAll("button")];
  const from = cells.findIndex((cell) => cell === event.target);
  const to = step === undefined || from < 0 ? undefined : cells[from + step];
  if (to === undefined) return;
  event.preventDefault();
  for (const cell of cells) cell.tabIndex = cell === to ? 0 : -1;
  to.focus();
}

function CellButton({ cell: { kernel, gpu, result }, first }: { cell: Cell; first: boolean }) {
  const { tone, sign, text } = stateOf(result);
  const blocks = tone === "good" ? result.blocks_per_sm : null;
  return (
    <button
      class={`cell ${tone}`}
      tabIndex={first ? 0 : -1}
      aria-label={`${text}: ${readableName(kernel)} on ${gpu.label}`}
      title={result.findings[0]?.message ?? text}
      onClick={() => setParams({ cell: kernel.name, on: gpu.id })}
    >
      {blocks ?? sign}
    </button>
  );
}

function HeatMap({ map: { gpus, rows } }: { map: HeatMapData }) {
  return (
    <div class="scroll">
      <table class="heat-map" onKeyDown={(event) => moveFocus(event, gpus.length)}>
        <thead>
          <tr>
            <th scope="col">Kernel</th>
            {gpus.map((gpu) => (
              <th scope="col">
                <b>{gpu.label}</b>
                {gpu.profile.compute_capability}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ kernel, cells }, row) => (
            <tr>
              <th scope="row" class="name">
                <span class="code clipped" title={readableName(kernel)}>
                  {readableName(kernel)}
                </span>
              </th>
              {cells.map((cell, column) => (
                <td>
                  <CellButton cell={cell} first={row + column === 0} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function CellDialog({ cell: { kernel, gpu, result } }: { cell: Cell }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  const launch = { block: typed("block") ?? null, shared: typed("shared") ?? null };
  return (
    <dialog ref={dialog} aria-label="Findings" onClose={() => setParams({ cell: null, on: null })}>
      <header>
        <h2>{gpu.label}</h2>
        <Verdict verdict={result.verdict} />
        <button onClick={() => dialog.current?.close()}>Close</button>
      </header>
      <NameLink name={readableName(kernel)} href={link("kernel", { name: kernel.name })} />
      <Terms
        terms={{
          Image: result.arch,
          "Launch returns": result.cuda_error,
          "Blocks per SM": result.blocks_per_sm !== null && `${result.blocks_per_sm}`,
        }}
      />
      {result.findings.length === 0 && <p>Nothing was found.</p>}
      <Findings findings={result.findings} unchecked={result.unchecked} />
      <a href={link("calculator", { kernel: kernel.name, gpu: gpu.id, ...launch })}>
        Open in the calculator
      </a>
    </dialog>
  );
}

function Legend() {
  return (
    <div class="legend">
      {Object.values(STATES).map(({ tone, sign, text }) => (
        <span>
          <i class={`cell ${tone}`}>{sign}</i> {text}
        </span>
      ))}
      {typed("block") && <span>Numbers are blocks per SM.</span>}
      {param("binary") === "" && (
        <span>
          Each name is judged by its newest binary. <a href={link("binaries")}>Judge one binary</a>
        </span>
      )}
    </div>
  );
}

function Portability({ gpus }: { gpus: Gpu[] }) {
  const launch = { block: typed("block"), dynamic_shared: typed("shared") };
  const answer = useLoad(loadMap, { query: kernelQuery(PAGE_SIZE), launch, gpus });
  const isOpen = ({ kernel, gpu }: Cell) => kernel.name === param("cell") && gpu.id === param("on");
  const open = answer.value?.rows.flatMap((row) => row.cells).find(isOpen);
  return (
    <Card>
      <div class="toolbar">
        {param("binary") ? (
          <BinaryFilter name={answer.value?.binary?.name} />
        ) : (
          <Search label="Search by name" />
        )}
        <div class="actions">
          <Field label="Block" name="block" placeholder="any" />
          <Field label="Dynamic shared" name="shared" placeholder="0" />
        </div>
      </div>
      <Await answer={answer}>
        {(map) =>
          map.total === 0 ? (
            <NoKernels />
          ) : (
            <>
              <Legend />
              <HeatMap map={map} />
              <Pager pageSize={PAGE_SIZE} total={map.total} next={map.next} noun="Kernel images" />
            </>
          )
        }
      </Await>
      {open && <CellDialog cell={open} />}
    </Card>
  );
}

export function PortabilityPage() {
  return (
    <Page
      title="Portability"
      lead="Which stored kernels run on which GPUs. A cell opens its findings."
    >
      <ForGpus typical={8} most={24}>
        {(gpus) => <Portability gpus={gpus} />}
      </ForGpus>
    </Page>
  );
}
