import type { VNode } from "preact";

import { useCall } from "../api/answer";
import type { Program } from "../api/types";
import { count, counted, moment } from "../format";
import { Search, Select } from "../parts/controls";
import { totalOf, worstIn } from "../parts/grades";
import { Await, Badge, Card, Page } from "../parts/layout";
import { NameLink } from "../parts/names";
import { nextOffset, PAGE_SIZE, pageCursor, Pager, Table, type Column } from "../parts/table";
import { link, param } from "../route";
import { NoKernels } from "./stored";

const ORDERS = { newest: "Newest first", name: "By name" };

function runTotals({ runs }: Program): VNode | null {
  if (totalOf(runs) === 0) return null;
  const { counter, tone, text } = worstIn(runs);
  return (
    <Badge tone={tone}>
      {text}: {count(runs[counter])} of {counted(totalOf(runs), "GPU")}
    </Badge>
  );
}

const COLUMNS: Array<Column<Program>> = [
  {
    title: "Program",
    kind: "name",
    cell: ({ name }) => <NameLink name={name} href={link("program", { name })} />,
  },
  { title: "Latest runs", cell: runTotals },
  {
    title: "Targets",
    kind: "text",
    cell: ({ builds: [build] }) => build && <code>{build.images.join(" ")}</code>,
  },
  {
    title: "Kernel images",
    kind: "number",
    cell: ({ builds: [build] }) => build && count(build.kernel_images),
  },
  { title: "Builds", kind: "number", cell: (it) => count(it.total_builds) },
  { title: "Updated", cell: (it) => moment(it.written_at) },
];

export function ProgramsPage(): VNode {
  const answer = useCall("Programs", {
    search: param("q").trim(),
    newest_first: param("order") !== "name",
    offset: Number(pageCursor()),
    page_size: PAGE_SIZE,
  });
  return (
    <Page title="Programs" lead="Open one to see which GPUs it runs on.">
      <Card>
        <div class="toolbar">
          <Search label="Search by name" />
          <Select label="Order" name="order" options={ORDERS} />
        </div>
        <Await answer={answer}>
          {({ programs, total }) =>
            total === 0 ? (
              <NoKernels />
            ) : (
              <>
                <Table rows={programs} columns={COLUMNS} />
                <Pager
                  pageSize={PAGE_SIZE}
                  total={total}
                  next={nextOffset(total)}
                  noun="Programs"
                />
              </>
            )
          }
        </Await>
      </Card>
    </Page>
  );
}
