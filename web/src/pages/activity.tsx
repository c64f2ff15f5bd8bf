import type { VNode } from "preact";
import { useState } from "preact/hooks";

import { useCall, useLoad } from "../api/answer";
import type { Stored } from "../api/client";
import { loadReadableName, readableName } from "../api/kernels";
import type { SeenLaunch } from "../api/types";
import { count, launchText, modelName, moment } from "../format";
import { Search, Toggle } from "../parts/controls";
import { Findings, Terms } from "../parts/findings";
import { Await, Badge, Card, Empty, Page, type Tone } from "../parts/layout";
import { buildLink } from "../parts/names";
import { pageCursor, Pager } from "../parts/table";
import { link, param } from "../route";
import { launchParams } from "./calculator-results";

const PAGE_SIZE = 25;

const FATES = {
  Refused: "bad",
  Repaired: "info",
  Warning: "warn",
  Unknown: "plain",
  Clean: "good",
} satisfies Record<string, Tone>;
type Fate = keyof typeof FATES;

function fateOf({ repaired, verdict, findings }: SeenLaunch): Fate {
  if (repaired) return "Repaired";
  if (verdict === "fails") return "Refused";
  if (findings.some(({ severity }) => severity === "warning")) return "Warning";
  return verdict === "ok" ? "Clean" : "Unknown";
}

/** The calculator takes no pointers or allocations, so it would pass a launch that these refuse. */
const KINDS_BEYOND_CALCULATOR = ["alignment", "global-memory", "stack", "program-bug"];

const suitsCalculator = ({ findings }: SeenLaunch): boolean =>
  findings.every(({ code }) => !KINDS_BEYOND_CALCULATOR.includes(code.split("/")[0] ?? ""));

function Entry({ seen, record }: { seen: SeenLaunch; record: Stored }): VNode {
  const { launch, program, build, gpu } = seen;
  const [open, setOpen] = useState(false);
  // Version 0.1.0 stored only the mangled name with a launch.
  const lacksName = seen.demangled === null && launch.kernel.startsWith("_Z");
  const stored = useLoad(loadReadableName, open || lacksName ? launch.kernel : null, "lasting");
  const readable = stored.value;
  const name = readable ?? readableName({ name: launch.kernel, demangled: seen.demangled ?? "" });
  const judged = { build, gpu: modelName(gpu) };
  const calculator = { kernel: launch.kernel, ...judged, ...launchParams(launch) };
  return (
    <details class="entry" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Badge tone={FATES[fateOf(seen)]}>{fateOf(seen)}</Badge>
        <span class="what">
          <span class="code clipped">{name}</span>
          <span>{seen.findings[0]?.message ?? launchText(launch)}</span>
          <span class="muted small">
            {build ?? program} {seen.dry ? "run dry as" : "on"} {modelName(gpu)} ·{" "}
            {moment(record.updated_at)}
          </span>
        </span>
        <span class="muted">{count(seen.count)}×</span>
      </summary>
      <Terms terms={{ Kernel: launch.kernel, Launch: launchText(launch), Node: record.origin }} />
      <Findings findings={seen.findings} />
      <div class="actions">
        <a href={build ? buildLink(build) : link("program", { name: program })}>The program</a>
        {readable && <a href={link("kernel", { name: launch.kernel, ...judged })}>The kernel</a>}
        {readable && suitsCalculator(seen) && (
          <a href={link("calculator", calculator)}>Open in the calculator</a>
        )}
      </div>
    </details>
  );
}

export function ActivityPage(): VNode {
  const everything = param("all") !== "";
  const answer = useCall("List", {
    kind: "launch",
    search: param("q"),
    only_flagged: !everything,
    newest_first: true,
    cursor: pageCursor(),
    page_size: PAGE_SIZE,
  });
  const explain = (
    <a class="button" href={link("explain")}>
      Paste an error
    </a>
  );
  return (
    <Page
      title="Activity"
      lead="Launches that were refused or repaired, and why."
      actions={explain}
    >
      <Card>
        <div class="toolbar">
          <Search label="Search by program, kernel or GPU" />
          <Toggle label="Clean ones too" name="all" />
        </div>
        <Await answer={answer}>
          {({ records, total, next_cursor }) =>
            total === 0 && param("q") !== "" ? (
              <Empty title="No launch matches">Try fewer words.</Empty>
            ) : total === 0 ? (
              <Empty
                title={everything ? "No launch was seen" : "No launch was refused or repaired"}
                command="gpuprobe run -- ./your-program"
              >
                Run a program under gpuprobe, and its launches appear here when it ends.
              </Empty>
            ) : (
              <>
                <div role="log">
                  {records.map(
                    (record) =>
                      record.launch && (
                        <Entry
                          key={record.key + record.owner}
                          seen={record.launch}
                          record={record}
                        />
                      ),
                  )}
                </div>
                <Pager pageSize={PAGE_SIZE} total={total} next={next_cursor} noun="Launches" />
              </>
            )
          }
        </Await>
      </Card>
    </Page>
  );
}
