/** The token lasts as long as the tab, unless it is to be remembered. It never goes into an address or a cookie. */

const key = "ganglion.token";

export function storedToken(): string | null {
  return sessionStorage.getItem(key) ?? localStorage.getItem(key);
}

export function storeToken(token: string, isRemembered: boolean): void {
  dropToken();
  (isRemembered ? localStorage : sessionStorage).setItem(key, token);
}

export function dropToken(): void {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(key);
}
