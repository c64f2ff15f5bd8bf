import { HOME, link } from "../route";

const KEY = "gpuprobe-token";
const TOKEN_IN_LINK = /#token=([\w:.]+)$/;

export function storedToken(): string | null {
  return sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);
}

export function forgetToken(): void {
  sessionStorage.removeItem(KEY);
  localStorage.removeItem(KEY);
}

// The browser sends this event to the other tabs only.
const announce = (): boolean => dispatchEvent(new StorageEvent("storage"));

/** Takes a token or a whole link. A token may outlive the daemon, so only this tab keeps it. */
export function signIn(typed: string): void {
  sessionStorage.setItem(KEY, TOKEN_IN_LINK.exec(typed)?.[1] ?? typed);
  announce();
}

export function signOut(): void {
  forgetToken();
  announce();
}

/** Moves a link's token out of the address bar and the history, and returns to `view`. */
export function takeTokenFromLink(view = ""): void {
  const token = TOKEN_IN_LINK.exec(location.hash)?.[1];
  if (token === undefined) return;
  forgetToken();
  localStorage.setItem(KEY, token);
  history.replaceState(null, "", view.startsWith("#/") ? view : link(HOME));
  announce();
}
