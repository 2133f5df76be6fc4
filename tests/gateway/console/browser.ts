import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Browser, Locator } from "playwright-core";
import { assertMatch } from "../../assert.ts";
import { eventually } from "../../support/eventually.ts";

export const chromiumPath = (Deno.env.get("PATH") ?? "").split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name))).find(existsSync);

export async function launchChromium() {
  const { chromium } = await import("playwright-core");
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
  return await chromium.launch({ executablePath: chromiumPath, args });
}

/** A page that notes all that it complains of, and every request that goes anywhere but to the console's own routes. */
export async function openPage(browser: Browser, url: string) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
  page.setDefaultTimeout(60_000);
  const complaints: string[] = [];
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(String(error.stack)));
  page.on("dialog", (dialog) => complaints.push(`A script opened a dialog: ${dialog.message()}`));
  page.on("request", (request) => {
    const path = request.url().startsWith(url) ? request.url().slice(url.length) : "";
    if (!/^\/($|v1\/|console\/|openapi\.json$)/.test(path)) complaints.push(`It asked for ${request.url()}`);
  });
  return {
    page,
    complaints,
    visit: (view: string, params: Record<string, string> = {}) =>
      page.goto(`${url}/#/${view}?${new URLSearchParams(params)}`),
    panel: (name: string) => page.getByRole("region", { name, exact: true }),
  };
}

export function shows(locator: Locator, pattern: RegExp) {
  return eventually(async () => assertMatch(await locator.innerText(), pattern));
}
