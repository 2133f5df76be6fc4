import { quote, type Refusal, refuse } from "../../actors/refusal.ts";

export function isLoopback(hostname: string): boolean {
  return /^(localhost\.?|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(hostname);
}

/**
 * Keeps web pages out. Listening on loopback isn't enough: any page can make the browser post to this port, and one
 * whose name is made to resolve here can read the answers as well.
 */
export function refuseStrangers({ headers, url }: Request): Refusal | null {
  const host = headers.get("host") ?? new URL(url).host;
  if (!isLoopback(host.replace(/:\d+$/, ""))) {
    return refuse(
      "forbidden",
      `Cannot serve the host ${quote(host)}: this gateway only answers to 127.0.0.1 and localhost`,
    );
  }
  const origin = headers.get("origin");
  const isForeign = origin === null
    ? /^(cross|same)-site$/.test(headers.get("sec-fetch-site") ?? "")
    : origin !== `http://${host}`;
  return isForeign ? refuse("forbidden", "Cannot serve a request that another site's page made") : null;
}
