import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { type Browser, type BrowserContextOptions, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { htmlReport } from "../../src/report/html/page.js";
import { CAVEAT } from "../../src/report/outline.js";
import { folderWith } from "../material/tree.js";
import { findChromium } from "./chromium.js";
import { HOSTILE, largeRun, recordOf, sampleRun } from "./sample.js";

const QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
const PHONE = { viewport: { width: 360, height: 740 } };
const ATTACK = HOSTILE.slice(0, 3).join(" ");

vi.setConfig({ testTimeout: 120_000, hookTimeout: 120_000 });

let browser: Browser;
beforeAll(async () => {
  const executablePath = findChromium();
  if (!executablePath) throw new Error("These tests need Chromium. Install it, or name it in CHROME_BIN.");
  browser = await chromium.launch({ executablePath, args: QUIET });
});
afterAll(() => browser?.close());

function reportWith(text = "plain"): string {
  return htmlReport(sampleRun(text), recordOf(sampleRun(text), text));
}

/** Serves the page on loopback, and notes what else it asks for and what its policy refuses. */
async function open(source: string, options: BrowserContextOptions = {}) {
  const [requests, complaints]: string[][] = [[], []];
  const server = createServer(({ url = "" }, response) => {
    if (url !== "/" && url !== "/favicon.ico") requests.push(url);
    response.writeHead(200, { "content-type": "text/html" }).end(url === "/" ? source : "");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const page = await browser.newPage(options);
  onTestFinished(() => page.close().finally(() => server.close()));
  page.on("console", (message) => complaints.push(message.text()));
  await page.goto(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
  const unfold = () => page.evaluate("for (const one of document.querySelectorAll('details')) one.open = true");
  const overflow = () => page.evaluate("document.documentElement.scrollWidth - innerWidth");
  return { page, requests, complaints, unfold, overflow, fired: await page.evaluate("window.fired === true") };
}

test("the attack runs and loads in a page with no guard, and the report's policy alone stops it", async () => {
  const bare = await open(ATTACK);
  expect(bare.fired).toBe(true);
  expect(bare.requests).toContain("/probe.png");
  const guarded = await open(reportWith().replace("<body>", `<body>${ATTACK}`));
  expect(guarded).toMatchObject({ fired: false, requests: [] });
  expect(guarded.complaints.join()).toContain("Content Security Policy");
});

test("hostile names, lines and findings stay text, even with the policy off", async () => {
  const { page, unfold, ...seen } = await open(reportWith(`${ATTACK} ${HOSTILE.slice(3).join(" ")}`), {
    bypassCSP: true,
  });
  const shape = "[...new Set([...document.all].map((one) => [one.tagName, ...one.getAttributeNames()].join()))].sort()";
  expect(await page.evaluate(shape)).toEqual(await (await open(reportWith())).page.evaluate(shape));
  await unfold();
  expect(seen).toMatchObject({ fired: false, requests: [], complaints: [] });
  for (const place of ["#finding-2 h3", "#finding-2 figcaption", "#finding-2 mark", "#warnings", "#not-read"]) {
    expect(await page.locator(place).innerText()).toContain(ATTACK);
  }
  expect(await page.locator("body").innerText()).not.toMatch(/(?![\n\t])[\p{Cc}\u202e]/u);
});

test("shows cited lines among their neighbours, and where they lie in the file", async () => {
  const { page, complaints } = await open(reportWith());
  expect(complaints).toEqual([]);
  expect(await page.locator("#finding-2 .lines div > :last-child").allInnerTexts()).toEqual([
    ...["source 10 plain", "source 11 plain", "cited plain", "source 13 plain", "source 14 plain"],
  ]);
  expect(await page.locator("#finding-2 .cited.changed i").innerText()).toBe("12");
  expect(await page.locator(".file .read").getAttribute("x")).toBe("7.00%");
  expect(await page.locator(".file .missed").getAttribute("width")).toBe("10.00%");
  expect(await page.locator("h2").allInnerTexts()).toEqual([
    ...["Warnings 1", "Not accepted 1", "Timeline", "Coverage", "Findings 3", "Results 1", "Disagreements 1"],
    ...["Not read 2", "Run timeline", "Workers 2", "Sandboxes 1"],
  ]);
  expect((await page.locator("body").innerText()).split(CAVEAT)).toHaveLength(2);
});

test("leads from a finding to its workers, their receipts and their sandbox", async () => {
  const { page } = await open(reportWith());
  await page.locator("#finding-2").getByRole("link", { name: "s1" }).click();
  const slice = page.locator("#slice-s1");
  expect(await slice.innerText()).toMatch(/s1\.injection.*rejected.*accepted.*s1\.reviewer.*cleaned 8/s);
  await slice.locator("summary").first().click();
  expect(await slice.innerText()).toContain("a".repeat(64));
  await slice.getByRole("link", { name: "sandbox 1" }).first().click();
  expect(await page.locator("#sandbox-1").innerText()).toMatch(/network\s+none/);
});

test("falls back on the citation's own text when the record is gone", async () => {
  const { page } = await open(htmlReport(sampleRun(), folderWith()));
  expect(await page.locator("#finding-2 .lines div > :last-child").allInnerTexts()).toEqual(["cited plain"]);
});

test("follows the colour scheme, and fits a phone with long words in every field", async () => {
  const { page, unfold, overflow } = await open(reportWith("x".repeat(300)), { ...PHONE, colorScheme: "light" });
  const red = () => page.evaluate("Number(/\\d+/.exec(getComputedStyle(document.documentElement).backgroundColor))");
  await unfold();
  expect(await overflow()).toBe(0);
  expect(await red()).toBeGreaterThan(200);
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await red()).toBeLessThan(50);
});

test("stays short with 1,000 slices, and every link has its target", async () => {
  const run = largeRun(1000);
  const { page, overflow } = await open(htmlReport(run, recordOf(run)));
  expect(await page.evaluate("document.body.scrollHeight / innerHeight")).toBeLessThan(25);
  expect(await overflow()).toBe(0);
  const lost = `[...document.querySelectorAll("a")].map((a) => a.getAttribute("href"))
    .filter((href) => !href.startsWith("#") || !document.getElementById(href.slice(1)))`;
  expect(await page.evaluate(lost)).toEqual([]);
  expect(await page.locator("#workers .branch").count()).toBe(1000);
});
