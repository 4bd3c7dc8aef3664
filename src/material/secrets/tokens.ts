import { pattern, type Rule } from "./rule.js";

/** A token may follow a colour code or an escape, but not part of a word. */
const BOUNDARY = /^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F]{2}|\[[0-9;]{0,12}m/;

/** Looks behind only once a prefix has matched, which lets the engine skip through ordinary text. */
function token(kind: string, prefix: RegExp, rest: RegExp, example: string): Rule {
  const shape = pattern`(?<secret>${prefix}(?<=${BOUNDARY}${prefix})${rest})`;
  return { name: kind, kind, pattern: shape, example: `«${example}»` };
}

/** Examples are put together here, so that no scanner takes this file for a leak. */
function sample(prefix: string, length: number, filler = "a3"): string {
  return prefix.padEnd(prefix.length + length, filler);
}

/** Secrets that are known by their own shape. */
export const TOKENS: readonly Rule[] = [
  token("aws-key", /AKIA|ASIA|ABIA|ACCA/, /[A-Z0-9]{16}(?![A-Za-z0-9])/, sample("AKIA", 16, "A3")),
  token("github-token", /gh[pousr]_|github_pat_/, /\w{20}\w*/, sample("ghp_", 36)),
  token("gitlab-token", /gl(?:pat|dt|rt|ptt|cbt|oas|ft|soat|agent)-/, /[\w-]{20}[\w-]*/, sample("glpat-", 20)),
  token("slack-token", /xox[abeprs]-|xapp-/, /\d[A-Za-z0-9-]{8}[A-Za-z0-9-]*/, sample("xoxb-1", 40)),
  token("npm-token", /npm_/, /[A-Za-z0-9]{36}[A-Za-z0-9]*/, sample("npm_", 36)),
  token("pypi-token", /pypi-AgE/, /[\w-]{40}[\w-]*/, sample("pypi-AgE", 60)),
  token("stripe-key", /[sr]k_live_|[sr]k_test_|whsec_/, /[A-Za-z0-9]{16}[A-Za-z0-9]*/, sample("sk_live_", 24)),
  token("anthropic-key", /sk-ant-/, /[\w-]{20}[\w-]*/, sample("sk-ant-", 90)),
  token("openai-key", /sk-/, /(?:proj-|svcacct-|admin-|[A-Za-z0-9]{20})[\w-]{12}[\w-]*/, sample("sk-proj-", 60)),
  token("google-key", /AIza|ya29\.|GOCSPX-/, /[\w-]{24}[\w-]*/, sample("AIza", 35)),
  token("huggingface-token", /hf_/, /[A-Za-z0-9]{34}[A-Za-z0-9]*/, sample("hf_", 34)),
  token("sendgrid-key", /SG\./, /[\w-]{22}\.[\w-]{43}[\w-]*/, sample(`${sample("SG.", 22)}.`, 43)),
  token("docker-token", /dckr_[op]at_/, /[\w-]{24}[\w-]*/, sample("dckr_pat_", 27)),
  token("digitalocean-token", /do[opr]_v1_/, /[a-f0-9]{64}[a-f0-9]*/, sample("dop_v1_", 64)),
  token("shopify-token", /shp(?:at|ca|pa|ss)_/, /[a-fA-F0-9]{32}[a-fA-F0-9]*/, sample("shpat_", 32)),
  token("vault-token", /hv[sbr]\./, /[\w-]{24}[\w-]*/, sample("hvs.", 24)),
  token("grafana-token", /glsa_|glc_/, /[\w+/=]{32}[\w+/=]*/, sample("glsa_", 40)),
  token("age-key", /AGE-SECRET-KEY-1/, /[A-Z0-9]{50}[A-Z0-9]*/, sample("AGE-SECRET-KEY-1", 58, "A3")),
  token(
    "jwt",
    /eyJ/,
    /(?<![_-]eyJ)[\w-]{8}[\w-]*\.[\w-]{2}[\w-]*\.[\w.-]*[\w-]/,
    sample(`${sample("eyJ", 20)}.e30.`, 43),
  ),
];
