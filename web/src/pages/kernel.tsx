import { useLoad } from "../api/answer";
import { bodies, call, listAll } from "../api/client";
import { referenceTo, type Gpu } from "../api/fleet";
import { readableName } from "../api/kernels";
import type { Kernel } from "../api/types";
import { count, cudaVersion, dimensions, size } from "../format";
import { Basis, Choices } from "../parts/choices";
import { Field, typed } from "../parts/controls";
import { ForGpus } from "../parts/gpu-picker";
import { Await, Card, Empty, Page } from "../parts/layout";
import { Table } from "../parts/table";
import { link, param, params } from "../route";
import { RESOURCE_COLUMNS } from "./stored";

const BACK: [string, string] = ["Kernels", link("kernels")];
const ELEMENTS = "1000000";

/** Every image of the kernel with this name, or with the name of the image with this id. */
async function loadImages({ name, id }: { name: string; id: string }, signal: AbortSignal) {
  const byId = id === "" ? [] : await listAll({ keys: [`kernel/${id}`] }, signal);
  const subject = byId[0]?.kernel?.name ?? name;
  return bodies(await listAll({ kind: "kernel", subject }, signal), "kernel");
}

interface Question {
  kernel: string;
  elements?: string;
  gpus: Gpu[];
}

async function loadSuggestions({ kernel, elements, gpus }: Question, signal: AbortSignal) {
  const request = { kernel, gpus: gpus.map(referenceTo), problem: { elements } };
  const { results } = await call("Suggest", request, signal);
  return results.map((result, index) => ({ ...result, gpu: gpus[index]?.label }));
}

function Suggestions({ kernel, gpus }: { kernel: string; gpus: Gpu[] }) {
  const answer = useLoad(loadSuggestions, { kernel, gpus, elements: typed("elements", ELEMENTS) });
  return (
    <Await answer={answer}>
      {(rows) => (
        <Table
          rows={rows}
          columns={[
            { title: "GPU", cell: (it) => it.gpu },
            { title: "Grid", kind: "number", cell: (it) => it.grid && dimensions(it.grid) },
            { title: "Block", kind: "number", cell: (it) => it.block && dimensions(it.block) },
            { title: "Shared", kind: "number", cell: (it) => it.block && size(it.dynamic_shared) },
            { title: "Blocks per SM", kind: "number", cell: (it) => it.blocks_per_sm },
            { title: "From", kind: "name", cell: (it) => it.reason ?? <Basis basis={it.basis} /> },
          ]}
        />
      )}
    </Await>
  );
}

function KernelDetail({ kernel, images }: { kernel: Kernel; images: Kernel[] }) {
  const calculator = (
    <a class="button" href={link("calculator", { kernel: kernel.name, gpu: params("gpu") })}>
      Open in the calculator
    </a>
  );
  const mangled = kernel.demangled && kernel.demangled !== kernel.name && (
    <code>{kernel.name}</code>
  );
  return (
    <Page title={readableName(kernel)} code lead={mangled} back={BACK} actions={calculator}>
      <Card
        title="What to launch"
        aside={<Field label="Elements" name="elements" initial={ELEMENTS} />}
      >
        <ForGpus typical={5} most={24}>
          {(gpus) => <Suggestions kernel={kernel.name} gpus={gpus} />}
        </ForGpus>
        {images.length > 1 && (
          <p class="muted small">Where several binaries hold this name, the newest one answers.</p>
        )}
      </Card>
      <Card title="Images">
        <Table
          rows={images}
          columns={[
            ...RESOURCE_COLUMNS,
            { title: "Parameters", kind: "number", cell: (it) => size(it.parameter_bytes) },
            { title: "Barriers", kind: "number", cell: (it) => count(it.barriers) },
            {
              title: "Built by",
              kind: "number",
              cell: (it) => it.toolkit && `CUDA ${cudaVersion(it.toolkit)}`,
            },
          ]}
        />
      </Card>
      <Choices subjects={[...new Set(images.map((image) => image.id))]} />
    </Page>
  );
}

export function KernelPage() {
  const id = param("id");
  return (
    <Await answer={useLoad(loadImages, { name: param("name"), id })}>
      {(images) =>
        images[0] ? (
          <KernelDetail kernel={images[0]} images={images} />
        ) : (
          <Page title={param("name") || id} code back={BACK}>
            <Card>
              <Empty title="This kernel is not stored" command="gpuprobe inspect FILE --store" />
            </Card>
            {id !== "" && <Choices subjects={[id]} />}
          </Page>
        )
      }
    </Await>
  );
}
