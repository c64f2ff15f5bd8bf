import { useLoad } from "../api/answer";
import { findGpu, isOwn, loadHistory, type Gpu } from "../api/fleet";
import type { Profile } from "../api/types";
import { removeGpu } from "../api/writes";
import { FACT_GROUPS, textsOf, type Fact } from "../facts";
import { count, moment, roundedSize } from "../format";
import { Await, Card, Empty, Notice, Page } from "../parts/layout";
import { known, Table } from "../parts/table";
import { Glossary, Term } from "../parts/term";
import { Confirm } from "../parts/write";
import { link, param } from "../route";

const BACK: [string, string] = ["Devices", "devices"];

function FactRow({ fact, profile }: { fact: Fact; profile: Profile }) {
  const source = profile.sources[fact.field] ?? profile.source;
  return (
    <tr>
      <th scope="row">{fact.label}</th>
      <td class="number" title={fact.exact(profile)}>
        {known(fact.text(profile))}
      </td>
      <td class="source">{profile[fact.field] !== null && <Term word={source} />}</td>
    </tr>
  );
}

function changes(before: Profile | null | undefined, after: Profile | null): string {
  if (!before || !after) return "First stored";
  const changed = Object.values(FACT_GROUPS)
    .flat()
    .filter((fact) => fact.exact(before) !== fact.exact(after))
    .map((fact) => `${fact.label}: ${textsOf(fact, [before, after]).join(" → ")}`);
  return changed.join("; ") || "Its place or driver attributes changed";
}

function History({ gpu }: { gpu: Gpu }) {
  return (
    <Card title="History">
      <Await answer={useLoad(loadHistory, gpu)}>
        {(history) => (
          <Table
            rows={history.map((record, index) => ({ ...record, before: history[index + 1] }))}
            columns={[
              { title: "When", cell: (row) => moment(row.updated_at) },
              { title: "Node", cell: (row) => row.origin },
              {
                title: "Change",
                kind: "name",
                cell: (row) => changes(row.before?.device, row.device),
              },
            ]}
          />
        )}
      </Await>
    </Card>
  );
}

function Attributes({ attributes }: Pick<Profile, "attributes">) {
  const entries = Object.entries(attributes);
  if (entries.length === 0) return null;
  return (
    <details class="card">
      <summary>All {entries.length} driver attributes</summary>
      <dl class="attributes">
        {entries.map(([name, value]) => (
          <div>
            <dt>{name}</dt>
            <dd>{count(value)}</dd>
          </div>
        ))}
      </dl>
    </details>
  );
}

function DeviceProfile({ gpu }: { gpu: Gpu }) {
  const { profile } = gpu;
  const lead = [
    profile.node && `GPU ${profile.index ?? ""} of ${profile.node}`,
    profile.uuid,
    profile.free_memory !== null && `${roundedSize(profile.free_memory)} free`,
    profile.reference && `From ${profile.reference}`,
  ];
  const actions = (
    <>
      <a class="button" href={link("compare", { gpu: gpu.id })}>
        Compare
      </a>
      <a class="button" href={link("calculator", { gpu: gpu.id })}>
        Try a launch
      </a>
      {profile.source === "imported" && (
        <Confirm
          label="Remove"
          title="Remove this GPU"
          write={removeGpu(gpu)}
          onDone={() => location.assign(link("devices"))}
        >
          This removes the imported {gpu.label}. Values that are stored for its model stay.
        </Confirm>
      )}
    </>
  );
  return (
    <Page title={gpu.label} lead={lead.filter(Boolean).join(" · ")} back={BACK} actions={actions}>
      {profile.notes.map((note) => (
        <Notice>{note}</Notice>
      ))}
      <Glossary words={[profile.source, ...Object.values(profile.sources)]} />
      <div class="pairs">
        {Object.entries(FACT_GROUPS).map(([title, facts]) => (
          <Card title={title}>
            <table class="facts">
              <tbody>
                {facts.map((fact) => (
                  <FactRow fact={fact} profile={profile} />
                ))}
              </tbody>
            </table>
          </Card>
        ))}
      </div>
      {isOwn(gpu) && <History gpu={gpu} />}
      <Attributes attributes={profile.attributes} />
    </Page>
  );
}

const loadGpu = async (id: string, signal: AbortSignal): Promise<Gpu | null> =>
  (await findGpu(id, signal)) ?? null;

export function DevicePage() {
  return (
    <Await answer={useLoad(loadGpu, param("id"))}>
      {(gpu) => {
        if (gpu !== null) return <DeviceProfile gpu={gpu} />;
        return (
          <Page title="Unknown GPU" back={BACK}>
            <Card>
              <Empty title="This daemon does not know that GPU">{param("id")}</Empty>
            </Card>
          </Page>
        );
      }}
    </Await>
  );
}
