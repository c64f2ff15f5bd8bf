import type { VNode } from "preact";

import { useCall } from "../api/answer";
import type { Change } from "../api/types";
import { undo } from "../api/writes";
import { moment } from "../format";
import { Await, Badge, Card, Empty } from "../parts/layout";
import { PAGE_SIZE, pageCursor, Pager, Table, type Column } from "../parts/table";
import { ACTIONS, changeText, Confirm } from "../parts/write";
import { Shelf } from "./stored";

const COLUMNS: Array<Column<Change>> = [
  { title: "Change", kind: "number", cell: (it) => it.id },
  { title: "What", kind: "name", cell: (it) => `${ACTIONS[it.action]}: ${changeText(it)}` },
  { title: "When", cell: (it) => moment(it.time) },
  { title: "By", cell: (it) => it.author },
  {
    title: "",
    kind: "actions",
    cell: (it) =>
      it.undone ? (
        <Badge>undone</Badge>
      ) : (
        <Confirm label="Undo" title={`Take back change ${it.id}`} write={undo(it.id)}>
          {ACTIONS[it.action]}: {changeText(it)}. A record that has changed again since is kept.
        </Confirm>
      ),
  },
];

export function HistoryPage(): VNode {
  const answer = useCall("History", { before: pageCursor(), page_size: PAGE_SIZE + 1 });
  return (
    <Shelf searchable={false}>
      <Card>
        <Await answer={answer}>
          {({ changes }) => {
            if (changes.length === 0) return <Empty title="Nothing has been changed yet" />;
            const rows = changes.slice(0, PAGE_SIZE);
            const next = changes.length > PAGE_SIZE ? (rows.at(-1)?.id ?? null) : null;
            return (
              <>
                <Table rows={rows} columns={COLUMNS} />
                <Pager pageSize={PAGE_SIZE} next={next} noun="Changes" />
              </>
            );
          }}
        </Await>
      </Card>
    </Shelf>
  );
}
