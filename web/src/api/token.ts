const KEY = "gpuprobe-token";

export function storedToken(): string | null {
  return sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);
}

export function forgetToken(): void {
  sessionStorage.removeItem(KEY);
  localStorage.removeItem(KEY);
}

/** A typed token may outlive the daemon, so it is kept only for as long as the tab. */
export function keepTypedToken(token: string): void {
  sessionStorage.setItem(KEY, token);
}

/** Moves a link's token out of the address bar and the history. Says whether there was one. */
export function takeTokenFromLink(): boolean {
  const token = /^#token=([\w:.]+)$/.exec(location.hash)?.[1];
  if (token === undefined) return false;
  forgetToken();
  localStorage.setItem(KEY, token);
  history.replaceState(null, "", "#/devices");
  return true;
}
