import { useState } from "preact/hooks";

import { useCall, useLoad } from "../api/answer";
import { bodies } from "../api/client";
import { distinctKernels, loadReadableName, readableName } from "../api/kernels";
import { Combobox, CommaQuestion, Field, Toggle, typed } from "../parts/controls";
import { ForGpus } from "../parts/gpu-picker";
import { Card, Page } from "../parts/layout";
import { NameLink } from "../parts/names";
import { link, param, setParams } from "../route";
import { Results, type Question } from "./calculator-results";

const INITIAL = {
  registers: "40",
  static_shared: "0",
  grid: "1024",
  block: "256",
  shared: "0",
};

function questionInUrl(): Question {
  const value = (name: keyof typeof INITIAL) => typed(name, INITIAL[name]);
  const stored = param("kernel");
  const described = {
    name: "kernel",
    registers: value("registers"),
    static_shared: value("static_shared"),
  };
  return {
    kernels: stored === "" ? [described] : [],
    build: stored === "" ? undefined : param("build") || undefined,
    launch: {
      kernel: stored,
      grid: value("grid"),
      block: value("block"),
      dynamic_shared: value("shared"),
      opt_in: typed("opt_in"),
      cluster: typed("cluster"),
      non_portable_cluster: param("non_portable") !== "",
      cooperative: param("cooperative") !== "",
    },
  };
}

function KernelSearch() {
  const [search, setSearch] = useState<string | null>(null);
  const answer = useCall(
    "List",
    search === null ? null : { kind: "kernel", search, page_size: 60 },
  );
  const options = distinctKernels(bodies(answer.value?.records ?? [], "kernel"))
    .slice(0, 10)
    .map((it) => ({ value: it.name, label: readableName(it), detail: "" }));
  return (
    <Combobox
      label="Find a stored kernel"
      text={search}
      options={options}
      answer={answer}
      onText={setSearch}
      onPick={(kernel) => setParams({ kernel, build: null })}
    />
  );
}

function StoredKernel({ name }: { name: string }) {
  const readable = useLoad(loadReadableName, name).value ?? name;
  return (
    <span class="chip">
      <NameLink name={readable} href={link("kernel", { name, build: param("build") || null })} />
      <button
        aria-label="Type the resources instead"
        onClick={() => setParams({ kernel: null, build: null })}
      >
        ×
      </button>
    </span>
  );
}

function Inputs() {
  const stored = param("kernel");
  const field = (label: string, name: keyof typeof INITIAL) => (
    <Field label={label} name={name} initial={INITIAL[name]} />
  );
  return (
    <div class="inputs">
      <Card title="Kernel" aside={<KernelSearch />}>
        {stored === "" ? (
          <div class="fields">
            {field("Registers per thread", "registers")}
            {field("Static shared", "static_shared")}
          </div>
        ) : (
          <StoredKernel key={stored} name={stored} />
        )}
      </Card>
      <Card
        title="Launch"
        aside={<span class="muted small">Type dimensions as 32x8 and sizes as 48K</span>}
      >
        <div class="fields">
          {field("Grid", "grid")}
          {field("Block", "block")}
          <Field
            label="Dynamic shared"
            name="dynamic_shared"
            inUrl="shared"
            initial={INITIAL.shared}
          />
          <Field label="Opt-in size" name="opt_in" placeholder="none" />
          <Field label="Cluster" name="cluster" placeholder="none" />
        </div>
        <CommaQuestion name="grid" />
        <CommaQuestion name="block" />
        <div class="actions">
          <Toggle label="Allow more than 8 blocks to a cluster" name="non_portable" />
          <Toggle label="Cooperative" name="cooperative" />
        </div>
      </Card>
    </div>
  );
}

export function CalculatorPage() {
  return (
    <Page title="Calculator" lead="Will this launch run, and what limits its occupancy?">
      <Inputs />
      <ForGpus typical={4} most={6} colored>
        {(gpus) => <Results question={questionInUrl()} gpus={gpus} />}
      </ForGpus>
    </Page>
  );
}
