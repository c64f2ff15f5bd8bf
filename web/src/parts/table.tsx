import type { ComponentChildren } from "preact";

import { count, UNKNOWN } from "../format";
import { linkHere, params } from "../route";

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ComponentChildren;
  /** "number" aligns right, "text" may wrap, and "name" and "sentence" take the spare width. */
  kind?: "number" | "text" | "name" | "sentence" | "actions";
}

export function Table<Row>({ rows, columns }: { rows: Row[]; columns: Array<Column<Row>> }) {
  return (
    <div class="scroll" tabIndex={0}>
      <table class="list">
        <thead>
          <tr>
            {columns.map(({ title, kind }) => (
              <th scope="col" class={kind && `${kind}-cell`}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {columns.map(({ title, cell, kind }) => (
                <td class={kind && `${kind}-cell`} data-label={title}>
                  <div>{known(cell(row))}</div>
                </td>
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
  if (content == null || content === "") return <span class="muted absent">–</span>;
  return content === UNKNOWN ? <span class="muted">{UNKNOWN}</span> : content;
}

/** Where the page in the URL starts. The URL lists the start of each page before it too. */
export const pageCursor = () => params("after").at(-1) ?? null;

interface PagerProps {
  pageSize: number;
  /** Absent if counting would take long. */
  total?: number;
  next: number | null;
  noun: string;
}

function showTopOfList(event: Event): void {
  if (!(event.target instanceof HTMLAnchorElement)) return;
  event.target.closest(".card")?.scrollIntoView();
}

export function Pager({ pageSize, total, next, noun }: PagerProps) {
  const trail = params("after");
  const first = trail.length * pageSize + 1;
  const place =
    total === undefined
      ? `${noun}, page ${trail.length + 1}`
      : `${noun} ${count(Math.min(first, total))}–${count(Math.min(first + pageSize - 1, total))} of ${count(total)}`;
  return (
    <nav class="pager" aria-label="Pages" onClick={showTopOfList}>
      <span class="muted">{place}</span>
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

/** Where the next page starts, in a list that is paged by offset. */
export function nextOffset(total: number): number | null {
  const end = Number(pageCursor()) + PAGE_SIZE;
  return end < total ? end : null;
}

/** The page in the URL, of rows that are all at hand. */
export function pageOf<Row>(rows: Row[]): Row[] {
  const start = Number(pageCursor());
  return rows.slice(start, start + PAGE_SIZE);
}

export function PagedTable<Row>(props: { rows: Row[]; columns: Array<Column<Row>>; noun: string }) {
  const { rows, columns, noun } = props;
  return (
    <>
      <Table rows={pageOf(rows)} columns={columns} />
      <Pager pageSize={PAGE_SIZE} total={rows.length} next={nextOffset(rows.length)} noun={noun} />
    </>
  );
}
