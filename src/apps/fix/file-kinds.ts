// What a file is to a project's tests, as far as its path tells.

const CODE = /\.(py|[cm]?[jt]sx?|go|rs|java|kt|rb|php|cs|c|cc|cpp|h|hpp|swift|sh)$/;

const TEST_FOLDER = /(^|\/)(tests?|specs?|__tests__|__mocks__|__snapshots__|__fixtures__|testdata|e2e|cypress)\//i;
const TEST_NAME =
  /(^|\/)(tests?([_.-][^/]*)?|test(?!ing\.)\w+\.py|[^/]*[_.-](tests?|spec)\.\w+|[^/]*[a-z]Tests?\.(java|kt|cs)|[^/]*\.(snap|golden))$/;

const INSTALLED = /(^|\/)(node_modules|site-packages|vendor|\.venv|venv|\.yarn)\//;

/** What agents, editors and test runs leave lying about. */
const LITTER = [
  /(^|\/)(__pycache__|\.(pytest|mypy|ruff)_cache|\.hypothesis|\.tox|\.nyc_output|\.cache|[^/]*\.egg-info)\//,
  /(^|\/)node_modules\/\.(vite|package-lock)/,
  /(^|\/)\.(aider|claude|codex|cursor|gemini|opencode|openhands|pi)([./]|$)/,
  /(\.(py[co]|orig|rej|bak|swp|traj|traj\.json|tsbuildinfo)|~|(^|\/)(\.coverage|nohup\.out|minisweagent\.log))$/,
];

export function isCode(path: string): boolean {
  return CODE.test(path);
}

/** A test, or its helpers and data. */
export function isTest(path: string): boolean {
  return TEST_FOLDER.test(path) || TEST_NAME.test(path);
}

export function isInstalled(path: string): boolean {
  return INSTALLED.test(path);
}

export function isLitter(path: string): boolean {
  return LITTER.some((pattern) => pattern.test(path));
}
