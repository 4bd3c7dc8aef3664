/** What a tool puts before each line of a program's output. `source` names the program. */
export interface Prefix {
  name: string;
  pattern: RegExp;
  example: string;
  /** Ordinary text can look like this, so it comes off only in a log that mostly has it. */
  onlyIfUsual?: boolean;
}

const ISO = String.raw`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?`;
const SYSLOG_TIME = String.raw`(?:[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d(?:\.\d+)?|${ISO}|[A-Z][a-z]{2} [\d-]{10} [\d:]{8} [A-Z]{3,4}|\[ *\d+\.\d{6}\])`;
const POD = String.raw`[a-z][a-z\d-]*-(?:[a-z\d]{5}|\d{1,3})`;

export const PREFIXES: readonly Prefix[] = [
  {
    name: "kubectl",
    pattern: /^\[pod\/(?<source>[\w.-]+\/[\w.-]+)\](?: |$)/,
    example: "[pod/shop-6c8f7d9b5-q2w4x/app] ",
  },
  {
    name: "Compose",
    pattern: /^(?<source>[a-z][\w.@-]{0,95}) {1,40}\|(?: |$)/,
    example: "shop-1  | ",
  },
  { name: "BuildKit", pattern: /^#\d{1,3} \d{1,5}\.\d{1,3}(?: |$)/, example: "#7 4.210 " },
  {
    name: "syslog",
    pattern: new RegExp(
      String.raw`^${SYSLOG_TIME} [\w.-]+ (?<source>[\w./@()-]+(?=\[)|[a-z][\w./-]+)(?:\[\d+\])?:(?: |$)`,
    ),
    example: "Mar 09 14:10:50 web1 shop[812]: ",
    onlyIfUsual: true,
  },
  {
    name: "Heroku",
    pattern: new RegExp(String.raw`^${ISO} (?<source>(?:app|heroku)\[[\w.-]+\]):(?: |$)`),
    example: "2026-03-09T14:10:50.000000+00:00 app[web.1]: ",
  },
  {
    name: "logcli",
    pattern: new RegExp(String.raw`^${ISO} \{(?<source>(?:\w+="[^"]*"(?:, )?)*)\}(?: |$)`),
    example: '2026-03-09T14:10:50Z {app="shop"} ',
  },
  {
    name: "aws logs tail",
    pattern: /^\d{4}-\d\d-\d\dT[\d:.]{8,15}\+00:00 (?<source>[\w.$[\]-]*\/[\w./$[\]-]+|i-[\da-f]+)(?: |$)/,
    example: "2026-03-09T14:10:50.000000+00:00 ecs/shop/4f1c ",
    onlyIfUsual: true,
  },
  {
    name: "stern",
    pattern: new RegExp(String.raw`^(?:[a-z][a-z\d-]* )?(?<source>${POD} [a-z][a-z\d-]*)(?: |$)`),
    example: "shop-6c8f7d9b5-q2w4x app ",
    onlyIfUsual: true,
  },
];

/** What `--timestamps` adds in kubectl, Docker and stern. Many programs start their own lines in the same way. */
export const TIMESTAMP: RegExp = new RegExp(`^${ISO}(?:[ \t]|$)`);

const SECONDS = String.raw`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d`;
/** What CI systems and container runtimes put before each line: GitLab, CRI, GitHub and Azure, Jenkins. */
export const CARRIER: RegExp = new RegExp(
  String.raw`^\ufeff?(?:${SECONDS}\.\d{6}Z \d\d[OE][ +]|${SECONDS}\.\d{1,9}(?:Z|[+-]\d\d:\d\d) std(?:out|err) [FP](?: |$)` +
    String.raw`|(?:[^\t]{1,200}\t[^\t]{1,200}\t\ufeff?)?${SECONDS}\.\d{7}Z(?: |\r?$)|\[${SECONDS}\.\d{3}Z\](?: |$))`,
);
