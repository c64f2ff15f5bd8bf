import { useState } from "preact/hooks";

import { MOST_SHOWN, useActivity } from "../api/activity";
import { useCall } from "../api/answer";
import type { Stored } from "../api/client";
import type { ExplainResponse, SeenLaunch } from "../api/types";
import { count, launchText, modelName, moment, sentence } from "../format";
import { PasteBox, Toggle } from "../parts/controls";
import { Findings, Terms, Verdict } from "../parts/findings";
import { Await, Badge, Card, Empty, Page } from "../parts/layout";
import { param } from "../route";

function Fate({ seen }: { seen: SeenLaunch }) {
  if (seen.repaired) return <Badge tone="info">Repaired</Badge>;
  if (seen.verdict === "fails") return <Badge tone="bad">Refused</Badge>;
  const warns = seen.findings.some(({ severity }) => severity === "warning");
  return warns ? <Badge tone="warn">Warning</Badge> : <Verdict verdict={seen.verdict} />;
}

function Entry({ record: { launch: seen, updated_at, origin } }: { record: Stored }) {
  if (seen === null) return null;
  return (
    <details class="entry">
      <summary>
        <Fate seen={seen} />
        <span class="what">
          <span class="code clipped">{seen.launch.kernel}</span>
          <span class="clipped">{seen.findings[0]?.message ?? launchText(seen.launch)}</span>
          <span class="muted small clipped">
            {seen.program} on {modelName(seen.gpu)} · {moment(updated_at)}
          </span>
        </span>
        <span class="muted">{count(seen.count)}×</span>
      </summary>
      <Terms
        terms={{ Kernel: seen.launch.kernel, Launch: launchText(seen.launch), Node: origin }}
      />
      <Findings findings={seen.findings} />
    </details>
  );
}

function Launches() {
  const everything = param("all") !== "";
  const answer = useActivity(everything);
  const aside = (
    <div class="actions">
      <Toggle label="Clean ones too" name="all" />
      {answer.value && <Badge tone="good">● Live</Badge>}
    </div>
  );
  return (
    <Card title="Launches" aside={aside}>
      <Await answer={answer}>
        {(records) =>
          records.length === 0 ? (
            <Empty
              title={everything ? "No launch was seen yet" : "No launch was refused or repaired"}
              command="gpuprobe run -- ./your-program"
            >
              Run a program under gpuprobe, and its launches appear here when it ends.
            </Empty>
          ) : (
            <div role="log">
              {records.map((record) => (
                <Entry key={record.key + record.owner} record={record} />
              ))}
              {records.length === MOST_SHOWN && <p class="muted">These are the newest.</p>}
            </div>
          )
        }
      </Await>
    </Card>
  );
}

function Explanation({ answer }: { answer: ExplainResponse }) {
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
        <pre>{step}</pre>
      ))}
      {notes.map((note) => (
        <p class="muted small">{sentence(note)}</p>
      ))}
    </>
  );
}

function Explain() {
  const [log, setLog] = useState("");
  const isBlank = log.trim() === "";
  const answer = useCall("Explain", isBlank ? null : { log });
  return (
    <Card title="Explain an error">
      <PasteBox
        label="Error"
        placeholder="Paste a log, or an error’s name or number"
        text={log}
        onText={setLog}
      />
      {!isBlank && <Await answer={answer}>{(value) => <Explanation answer={value} />}</Await>}
    </Card>
  );
}

export function ActivityPage() {
  return (
    <Page title="Activity" lead="Launches that were refused or repaired, and why.">
      <div class="pairs activity">
        <Launches />
        <Explain />
      </div>
    </Page>
  );
}
