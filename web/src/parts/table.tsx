import type { ComponentChildren } from "preact";

import { count, UNKNOWN } from "../format";
import { linkHere, params } from "../route";

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ComponentChildren;
  /** "number" aligns right; "name" takes the spare width. */
  kind?: "number" | "name";
}

export function Table<Row>({ rows, columns }: { rows: Row[]; columns: Array<Column<Row>> }) {
  return (
    <div class="scroll" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map(({ title, kind }) => (
              <th scope="col" class={kind}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {columns.map(({ cell, kind }) => (
                <td class={kind}>{known(cell(row))}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** Mutes what is unknown or absent. */
export function known(content: ComponentChildren): ComponentChildren {
  if (content == null || content === "") return <span class="muted">–</span>;
  return content === UNKNOWN ? <span class="muted">{UNKNOWN}</span> : content;
}

/** Where the page in the URL starts. The URL lists the start of each page before it too. */
export const pageCursor = () => params("after").at(-1) ?? null;

interface PagerProps {
  pageSize: number;
  total: number;
  next: number | null;
  noun: string;
}

export function Pager({ pageSize, total, next, noun }: PagerProps) {
  const trail = params("after");
  const first = Math.min(trail.length * pageSize + 1, total);
  const last = Math.min(first + pageSize - 1, total);
  return (
    <nav class="pager" aria-label="Pages">
      <span class="muted">
        {noun} {count(first)}–{count(last)} of {count(total)}
      </span>
      {trail.length > 0 && (
        <a class="button" href={linkHere({ after: trail.slice(0, -1) })}>
          Previous
        </a>
      )}
      {next !== null && (
        <a key="next" class="button" href={linkHere({ after: [...trail, `${next}`] })}>
          Next
        </a>
      )}
    </nav>
  );
}

export const PAGE_SIZE = 50;

/** A table of rows that are all at hand, a page at a time. */
export function PagedTable<Row>(props: { rows: Row[]; columns: Array<Column<Row>>; noun: string }) {
  const { rows, columns, noun } = props;
  const start = Number(pageCursor());
  const end = start + PAGE_SIZE;
  const next = end < rows.length ? end : null;
  return (
    <>
      <Table rows={rows.slice(start, end)} columns={columns} />
      <Pager pageSize={PAGE_SIZE} total={rows.length} next={next} noun={noun} />
    </>
  );
}
