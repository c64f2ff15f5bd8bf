import type { VNode } from "preact";

import { useLoad } from "../api/answer";
import { call, type ResponseOf, type Stored } from "../api/client";
import { loadReadableName } from "../api/kernels";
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
const SCANNED_AT_ONCE = 500;

const FATES = {
  Refused: "bad",
  Repaired: "info",
  Warning: "warn",
  Unknown: "plain",
  Runs: "good",
} satisfies Record<string, Tone>;
export type Fate = keyof typeof FATES;

export function fateOf({ repaired, verdict, findings }: SeenLaunch): Fate {
  if (repaired) return "Repaired";
  if (verdict === "fails") return "Refused";
  if (findings.some(({ severity }) => severity === "warning")) return "Warning";
  return verdict === "ok" ? "Runs" : "Unknown";
}

interface Query {
  search: string;
  everything: boolean;
  cursor: string | number | null;
}

function isWanted({ launch }: Stored, everything: boolean): boolean {
  if (launch === null) return false;
  return everything || launch.repaired || launch.verdict === "fails" || launch.findings.length > 0;
}

async function loadLaunches(
  { search, everything, cursor }: Query,
  signal: AbortSignal,
): Promise<{ records: Stored[]; next: number | null }> {
  const found: Stored[] = [];
  // Each call takes twice as many as the last, since failures may be rare.
  let page_size = SCANNED_AT_ONCE;
  do {
    const request = { kind: "launch", newest_first: true, search, cursor, page_size } as const;
    const page: ResponseOf<"List"> = await call("List", request, signal);
    found.push(...page.records.filter((record) => isWanted(record, everything)));
    cursor = page.next_cursor;
    page_size = Math.min(2 * page_size, 10_000);
  } while (cursor !== null && found.length <= PAGE_SIZE);
  const records = found.slice(0, PAGE_SIZE);
  return { records, next: found.length > PAGE_SIZE ? (records.at(-1)?.revision ?? null) : null };
}

/** The calculator takes no pointers or allocations, so it would pass a launch that these refuse. */
const KINDS_BEYOND_CALCULATOR = ["alignment", "global-memory", "stack", "program-bug"];

const suitsCalculator = ({ findings }: SeenLaunch): boolean =>
  findings.every(({ code }) => !KINDS_BEYOND_CALCULATOR.includes(code.split("/")[0] ?? ""));

function Entry({ seen, record }: { seen: SeenLaunch; record: Stored }): VNode {
  const { launch, program, build, gpu } = seen;
  const readable = useLoad(loadReadableName, launch.kernel, "lasting").value;
  const judged = { build, gpu: modelName(gpu) };
  const calculator = { kernel: launch.kernel, ...judged, ...launchParams(launch) };
  return (
    <details class="entry">
      <summary>
        <Badge tone={FATES[fateOf(seen)]}>{fateOf(seen)}</Badge>
        <span class="what">
          <span class="code clipped">{readable ?? launch.kernel}</span>
          <span>{seen.findings[0]?.message ?? launchText(launch)}</span>
          <span class="muted small">
            {build ?? program} on {modelName(gpu)} · {moment(record.updated_at)}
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
  const answer = useLoad(loadLaunches, { search: param("q"), everything, cursor: pageCursor() });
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
          <Search label="Search by program or mangled name" />
          <Toggle label="Clean ones too" name="all" />
        </div>
        <Await answer={answer}>
          {({ records, next }) =>
            records.length === 0 ? (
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
                <Pager pageSize={PAGE_SIZE} next={next} noun="Launches" />
              </>
            )
          }
        </Await>
      </Card>
    </Page>
  );
}
