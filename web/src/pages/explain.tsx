import type { VNode } from "preact";
import { useState } from "preact/hooks";

import { useLoad } from "../api/answer";
import { call, ifRefused } from "../api/client";
import { mayRead, mayWrite, useSession } from "../api/session";
import type { ExplainResponse, Profile } from "../api/types";
import { importListing } from "../api/writes";
import { counted, modelName, sentence } from "../format";
import { Command } from "../parts/command";
import { PasteBox } from "../parts/controls";
import { Findings, Terms } from "../parts/findings";
import { Await, Badge, Card, Empty, Notice, Page } from "../parts/layout";
import { Table } from "../parts/table";
import { WriteForm } from "../parts/write";
import { link } from "../route";
import { LIMIT_COLUMNS } from "./devices";

interface Report {
  text: string;
  devices: Profile[];
  /** The text has a listing of those GPUs, and does not only name them. */
  isListing: boolean;
  /** Why it could not be read as a listing. */
  noListing?: string;
  /** Null for a user who may not ask. */
  explanation: ExplainResponse | null;
}

async function readReport(
  { text, mayExplain }: { text: string; mayExplain: boolean },
  signal: AbortSignal,
): Promise<Report> {
  const [listed, explanation] = await Promise.all([
    call("Devices", { gpus: [{ listing: text }] }, signal).catch((error: Error) =>
      ifRefused(error)(error),
    ),
    mayExplain ? call("Explain", { log: text }, signal) : null,
  ]);
  if ("devices" in listed) return { text, devices: listed.devices, isListing: true, explanation };
  const name = explanation?.gpu;
  const named =
    name && (await call("Devices", { gpus: [{ name }] }, signal).catch(ifRefused(null)));
  const devices = named ? named.devices : [];
  return { text, devices, isListing: false, noListing: listed.message, explanation };
}

function Cards({ report, current }: { report: Report; current: boolean }): VNode {
  const { text, devices, isListing, noListing = "" } = report;
  const allowed = mayWrite(useSession());
  if (devices.length === 0) {
    return (
      <>
        <p>No card was found. Add its name, or the output of nvidia-smi.</p>
        <p class="muted small">{sentence(noListing)}</p>
      </>
    );
  }
  return (
    <>
      <Table
        rows={devices.map((profile) => ({ profile }))}
        columns={[
          { title: "GPU", kind: "name", cell: (it) => modelName(it.profile.name) },
          ...LIMIT_COLUMNS,
          { title: "Driver", cell: (it) => it.profile.driver_version },
        ]}
      />
      {[...new Set(devices.flatMap((device) => device.notes))].map((note) => (
        <p class="muted small">{sentence(note)}</p>
      ))}
      {isListing && !allowed && (
        <Notice>Storing needs your own link, or a token that may write.</Notice>
      )}
      {isListing && allowed && current && (
        <WriteForm
          label={`Store ${counted(devices.length, "GPU")}`}
          write={importListing(text)}
          onDone={() => location.assign(link("devices"))}
        />
      )}
    </>
  );
}

function Causes({ answer }: { answer: ExplainResponse }): VNode {
  const { causes, certain, next_steps, notes } = answer;
  return (
    <>
      {causes.length === 0 && (
        <Empty title="No CUDA failure that gpuprobe knows">
          Paste the lines around the error, with its name or number.
        </Empty>
      )}
      {causes.map((cause, index) => (
        <div class="cause">
          <div class="actions">
            <Badge tone={index === 0 ? "info" : "plain"}>
              {index > 0 ? "Possible" : certain ? "Certain" : "Most likely"}
            </Badge>
            <code>{cause.kind}</code>
          </div>
          <strong>{sentence(cause.message)}</strong>
          <Terms
            terms={{
              Evidence: cause.evidence !== causes[index - 1]?.evidence && cause.evidence,
              Fix: cause.fix,
            }}
          />
          <Findings findings={cause.findings} />
        </div>
      ))}
      {next_steps.length > 0 && <h3>This would tell</h3>}
      {next_steps.map((step) => (
        <Command text={step} />
      ))}
      {notes.map((note) => (
        <p class="muted small">{sentence(note)}</p>
      ))}
    </>
  );
}

// It outlives the page, so that a look at another one does not lose it. It is too long for a URL.
let pasted = "";

export function ExplainPage(): VNode {
  const [text, setText] = useState(pasted);
  const isBlank = text.trim() === "";
  const mayExplain = mayRead(useSession());
  const answer = useLoad(readReport, isBlank ? null : { text, mayExplain }, "lasting");
  return (
    <Page title="Explain" lead="Paste a bug report, and get its card, the cause and the remedy.">
      <PasteBox
        label="Report"
        placeholder="A whole bug report, a log, an error’s name, or the output of nvidia-smi or deviceQuery"
        text={text}
        onText={(typed) => setText((pasted = typed))}
      />
      {!isBlank && (
        <Await answer={answer}>
          {(report) => (
            <>
              <Card title="The card">
                <Cards report={report} current={!answer.loading} />
              </Card>
              <Card title="The cause and the remedy">
                {report.explanation ? (
                  <Causes answer={report.explanation} />
                ) : (
                  <Notice>Sign in to have the error explained.</Notice>
                )}
              </Card>
            </>
          )}
        </Await>
      )}
    </Page>
  );
}
