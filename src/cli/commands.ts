// The code behind each command. It is a bundle of its own, so that --help loads none of it, and a command runs only
// the modules that it needs.
export const commands = {
  doctor: () => import("./doctor.js"),
  exec: () => import("./exec.js"),
  explain: () => import("./explain.js"),
  fix: () => import("./fix.js"),
  image: () => import("./image.js"),
  jobs: () => import("./jobs.js"),
  mcp: () => import("./mcp.js"),
  runs: () => import("./runs.js"),
  setup: () => import("./setup.js"),
  test: () => import("./test.js"),
};
