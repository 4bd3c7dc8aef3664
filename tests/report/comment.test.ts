import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { folderWith } from "../material/tree.js";

/** GitHub's comments on one pull request, as a workflow's token sees them. */
async function github(comments) {
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://github.test");
    const reply = (status, value = {}) => response.writeHead(status).end(JSON.stringify(value));
    const page = Number(searchParams.get("page"));
    if (pathname === "/user") return reply(403);
    if (request.method === "GET") return reply(200, comments.slice(100 * (page - 1), 100 * page));
    if (request.headers.authorization !== "Bearer writes") return reply(403);
    const { body } = await json(request);
    if (request.method === "POST") comments.push({ id: comments.length, user: { type: "Bot" }, body });
    else comments[Number(pathname.split("/").at(-1))].body = body;
    reply(200);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  const where = {
    GITHUB_API_URL: `http://127.0.0.1:${server.address().port}`,
    GITHUB_REPOSITORY: "a/b",
    PULL_REQUEST: "7",
  };
  return (report, TOKEN = "writes") => {
    const REPORT = report && join(folderWith({ report }), "report");
    return promisify(execFile)(process.execPath, ["scripts/comment.mjs"], { env: { ...where, TOKEN, REPORT } });
  };
}

test("keeps one comment up to date, and leaves a person's copy of it alone", async () => {
  const comments = Array.from({ length: 120 }, (_, id) => ({ id, user: { type: "User" }, body: "Hello" }));
  const comment = await github(comments);
  await comment("First");
  const first = comments[120].body;
  comments[0].body = first;
  await comment("Second");
  expect([comments.length, comments[0].body, comments[120].body]).toEqual([
    121,
    first,
    first.replace("First", "Second"),
  ]);
  await comment("");
  expect(comments[120].body).toContain("could not be run");
});

test("only warns if its token cannot write", async () => {
  const comment = await github([]);
  expect((await comment("A report", "reads")).stdout).toMatch(/^::warning::.*403.*pull-requests: write/);
});
