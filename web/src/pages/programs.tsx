import type { VNode } from "preact";

import { useCall } from "../api/answer";
import type { Program } from "../api/types";
import { count, moment } from "../format";
import { Search, Select } from "../parts/controls";
import { Await, Card, Page } from "../parts/layout";
import { NameLink } from "../parts/names";
import { nextOffset, PAGE_SIZE, pageCursor, Pager, Table, type Column } from "../parts/table";
import { link, param } from "../route";
import { NoKernels } from "./stored";

const ORDERS = { newest: "Newest first", name: "By name" };

const COLUMNS: Array<Column<Program>> = [
  {
    title: "Program",
    kind: "name",
    cell: ({ name }) => <NameLink name={name} href={link("program", { name })} />,
  },
  { title: "Targets", kind: "text", cell: (it) => <code>{it.builds[0]?.images.join(" ")}</code> },
  { title: "Kernel images", kind: "number", cell: (it) => count(it.builds[0]?.kernel_images ?? 0) },
  { title: "Builds", kind: "number", cell: (it) => count(it.total_builds) },
  { title: "Last stored", cell: ({ builds: [build] }) => build && moment(build.written_at) },
];

export function ProgramsPage(): VNode {
  const answer = useCall("Programs", {
    search: param("q").trim(),
    newest_first: param("order") !== "name",
    offset: Number(pageCursor()),
    page_size: PAGE_SIZE,
  });
  const lead = (
    <>
      Open a program to see which GPUs it runs on. Scripts have no build, and their runs are under{" "}
      <a href={link("activity", { all: "1" })}>Activity</a>.
    </>
  );
  return (
    <Page title="Programs" lead={lead}>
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
