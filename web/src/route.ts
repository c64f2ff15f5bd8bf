// All of a view's state is in the URL's fragment, as in #/calculator?block=256.

export type Params = Record<string, string | string[] | null>;

export const HOME = "programs";

function current(): [path: string, query: URLSearchParams] {
  const [, path = "", query = ""] = /^#\/([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return [path || HOME, new URLSearchParams(query)];
}

export const currentPath = (): string => current()[0];
export const params = (name: string): string[] => current()[1].getAll(name);
export const param = (name: string, otherwise = ""): string => params(name)[0] ?? otherwise;

export function link(path: string, values: Params = {}, query = new URLSearchParams()): string {
  for (const [name, value] of Object.entries(values)) {
    query.delete(name);
    for (const item of [value ?? []].flat()) query.append(name, item);
  }
  return `#/${path}${query.toString() && "?"}${query}`;
}

/** This view, with some values changed. Null removes one. */
export function linkHere(values: Params): string {
  const [path, query] = current();
  return link(path, values, query);
}

/** Changes this view without adding to the history, which typing would flood. */
export function setParams(values: Params): void {
  history.replaceState(null, "", linkHere(values));
  dispatchEvent(new HashChangeEvent("hashchange"));
}

const lastViews = new Map<string, string>();

export function rememberView(): void {
  lastViews.set(currentPath(), linkHere({}));
}

/** A page as the user left it, with its search and its place in the list. */
export const linkBack = (path: string): string => lastViews.get(path) ?? link(path);
