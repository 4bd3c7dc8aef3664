// Puts a review's Markdown report in one comment on the pull request, and edits that comment ever after.
// The action runs it. It never fails the job: a pull request from a fork gets a token that cannot comment.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";

const { GITHUB_API_URL, GITHUB_REPOSITORY, GITHUB_WORKFLOW, GITHUB_JOB, TOKEN, PULL_REQUEST, CHECKOUT, REPORT } =
  process.env;
const PAGE_SIZE = 100;
const NO_REPORT = "## porthole review\n\n**The review could not be run.** The job's log says why.\n";

const reviewId = createHash("sha256").update([GITHUB_WORKFLOW, GITHUB_JOB, CHECKOUT].join("\n")).digest("hex");
const marker = `<!-- porthole ${reviewId.slice(0, 12)} -->`;
const issues = `/repos/${GITHUB_REPOSITORY}/issues`;

async function call(method, path, body) {
  const response = await fetch(GITHUB_API_URL + path, {
    method,
    headers: {
      authorization: `Bearer ${TOKEN}`,
      accept: "application/vnd.github+json",
      "content-type": "application/json",
    },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(30_000),
  });
  if (!response.ok) throw new Error(`GitHub answered ${response.status}`);
  return response.json();
}

/** Anyone can copy the marker, so the author counts too. A workflow's or an app's token has no user. */
async function ownComment() {
  const self = await call("GET", "/user").catch(() => undefined);
  const isOwn = ({ user, body }) =>
    body?.startsWith(marker) && (self ? user?.login === self.login : user?.type === "Bot");
  for (let page = 1; ; page++) {
    const comments = await call("GET", `${issues}/${PULL_REQUEST}/comments?per_page=${PAGE_SIZE}&page=${page}`);
    const own = comments.find(isOwn);
    if (own || comments.length < PAGE_SIZE) return own;
  }
}

try {
  const body = `${marker}\n${REPORT ? readFileSync(REPORT, "utf8") : NO_REPORT}`;
  const own = await ownComment();
  await (own
    ? call("PATCH", `${issues}/comments/${own.id}`, { body })
    : call("POST", `${issues}/${PULL_REQUEST}/comments`, { body }));
} catch (error) {
  const remedy =
    "The job needs 'pull-requests: write', which a fork's pull request never gets. The report is in the job's summary.";
  console.log(`::warning::No comment was written: ${error.message}. ${remedy}`);
}
