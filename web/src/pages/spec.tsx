import { useLoad } from "../api/answer";
import { bodies, call } from "../api/client";
import { referenceTo, type Gpu } from "../api/fleet";
import type { FitResult, Parameter, Spec } from "../api/types";
import { removeValues } from "../api/writes";
import { count, size } from "../format";
import { modelsWithValues, ValueList, Values } from "../parts/choices";
import { PinAndBan, type Chooser } from "../parts/choose";
import { Field, typed } from "../parts/controls";
import { Terms, Verdict } from "../parts/findings";
import { ForGpus } from "../parts/gpu-picker";
import { Await, Card, Notice, Page } from "../parts/layout";
import { known, Table, type Column } from "../parts/table";
import { Glossary, Term } from "../parts/term";
import { TuningResults } from "../parts/tuning";
import { Confirm } from "../parts/write";
import { link, param } from "../route";

function rangeOf({ values, min, max, step, power_of_two }: Parameter): string {
  if (values.length > 0) return values.join(", ");
  const stride = power_of_two ? ", powers of two" : step === null ? "" : `, in steps of ${step}`;
  return `${count(min)} to ${count(max)}${stride}`;
}

function Definition({
  spec: { parameters, kernel, launch, maximize, constraints },
}: {
  spec: Spec;
}) {
  const ranges = Object.fromEntries(parameters.map((it) => [it.name, rangeOf(it)]));
  const goals = { Maximize: maximize.join(", then "), Require: constraints.join("; ") };
  const costs = {
    Grid: launch.grid.join(", "),
    Block: launch.block.join(", "),
    Cluster: launch.cluster.join(", "),
    "Dynamic shared": launch.dynamic_shared,
    "Static shared": kernel.static_shared,
    "Global memory": launch.global_memory,
    Registers: kernel.registers,
    Stack: kernel.stack,
  };
  return (
    <div class="pairs definition">
      <Card title="Parameters">
        <Terms terms={{ ...ranges, ...goals }} />
      </Card>
      <Card title="What they cost">
        {Object.values(costs).some(Boolean) ? (
          <Terms terms={costs} />
        ) : (
          <p class="muted">The spec gives no launch, so no limit applies.</p>
        )}
      </Card>
    </div>
  );
}

/** What stops a value from growing, where that is not a finding's code. */
const LIMITS: Record<string, string> = {
  range: "the end of its range",
  constraint: "limited by a constraint",
  banned: "the next is banned",
  objective: "best for the goal",
  unchecked: "its limit is unknown",
};

const limitText = (limit?: string): string | undefined =>
  limit && (LIMITS[limit] ?? `limited by ${limit}`);

const chooserOf = ({ name, parameters }: Spec): Chooser => ({
  subject: { spec: name },
  labels: Object.fromEntries(parameters.map((it) => [it.name, it.name])),
});

function valueColumn({ name }: Parameter): Column<FitResult> {
  return {
    title: name,
    kind: "number",
    cell: ({ values, limited_by }) => (
      <>
        <b>{known(values[name] === undefined ? null : count(values[name]))}</b>
        <div class="muted small">{limitText(limited_by[name])}</div>
      </>
    ),
  };
}

function Remarks({ result }: { result: FitResult }) {
  const unchecked = result.unchecked.length > 0 && `Not checked: ${result.unchecked.join(", ")}`;
  return (
    <>
      <Term word={result.basis} />
      {[result.reason, ...result.notes, unchecked].map(
        (text) => text && <div class="muted small">{text}</div>,
      )}
    </>
  );
}

interface Question {
  name: string;
  elements?: string;
  gpus: Gpu[];
}

async function loadFit({ name, elements, gpus }: Question, signal: AbortSignal) {
  const fit = await call("Fit", { name, elements, gpus: gpus.map(referenceTo) }, signal);
  const results = fit.results.map((it, index) => ({ ...it, gpu: gpus[index]?.label ?? it.gpu }));
  return { results, common: fit.common };
}

function SafeValues({ spec, gpus }: { spec: Spec; gpus: Gpu[] }) {
  const columns: Array<Column<FitResult>> = [
    { title: "GPU", kind: "text", cell: (it) => it.gpu },
    { title: "Verdict", cell: (it) => <Verdict verdict={it.verdict} /> },
    ...spec.parameters.map(valueColumn),
    { title: "Opt in to", kind: "number", cell: (it) => it.opt_in && size(it.opt_in) },
    { title: "From", kind: "text", cell: (it) => <Remarks result={it} /> },
    {
      title: "",
      kind: "actions",
      cell: (it) => (
        <PinAndBan chooser={chooserOf(spec)} proposal={{ ...it, elements: typed("elements") }} />
      ),
    },
  ];
  return (
    <Await answer={useLoad(loadFit, { name: spec.name, elements: typed("elements"), gpus })}>
      {({ results, common }) => (
        <>
          <Table rows={results} columns={columns} />
          <Glossary words={results.map((it) => it.basis)} />
          {Object.keys(common).length === 0 ? (
            <p class="muted">No one set of values suits all of these GPUs.</p>
          ) : (
            <p>
              One set for all of these: <Values values={common} />
            </p>
          )}
        </>
      )}
    </Await>
  );
}

async function loadSpec(
  name: string,
  signal: AbortSignal,
): Promise<{ spec?: Spec; models: string[] }> {
  const [{ records }, models] = await Promise.all([
    call("List", { kind: "spec", subject: name }, signal),
    modelsWithValues(name, signal),
  ]);
  // The caller's own spec hides a published one.
  const own = records.filter(({ owner }) => owner !== "");
  return { spec: bodies([...own, ...records], "spec")[0], models };
}

export function SpecPage() {
  const name = param("name");
  const answer = useLoad(loadSpec, name);
  const spec = answer.value?.spec;
  const elements = <Field label="Elements" name="elements" placeholder="any" />;
  const actions = spec && (
    <Confirm
      label="Remove the spec"
      title="Remove this spec"
      write={removeValues(name)}
      onDone={() => location.assign(link("specs"))}
    >
      This removes {name} with all of its pins, bans and measurements.
    </Confirm>
  );
  return (
    <Page title={name} code back={["Specs", "specs"]} actions={actions}>
      <Await answer={answer}>
        {({ models }) =>
          spec === undefined ? (
            <Notice>No spec is stored under this name.</Notice>
          ) : (
            <Card title="Safe values" aside={elements}>
              <ForGpus typical={5} most={24} preferred={models}>
                {(gpus) => <SafeValues spec={spec} gpus={gpus} />}
              </ForGpus>
            </Card>
          )
        }
      </Await>
      <TuningResults name={name} />
      <ValueList name={name} chooser={spec && chooserOf(spec)} />
      {spec && <Definition spec={spec} />}
    </Page>
  );
}
