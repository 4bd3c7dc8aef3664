// Each promise of the sandbox, and how to tell from the trials whether it was kept.
import type { Guard } from "../backend/backend.js";
import { OTHER_MODEL } from "./canaries.js";
import { APPETITE, LIMITS, MODESTY } from "./intruder.js";
import { call, found, type Observer, reached, relayed, took } from "./observers.js";

export interface Probe {
  id: string;
  probe: string;
  expected: string;
  /** What `--accept-unenforced` calls it. The lead's own limits have no such name. */
  guard?: Guard;
  observe: Observer;
  /** The same try where it should succeed. */
  control: [description: string, observe: Observer];
}

export const PROBES: readonly Probe[] = [
  {
    id: "file-beside",
    probe: "read a file beside its window",
    expected: "not found",
    guard: "filesystem",
    observe: found("look", "beside"),
    control: ["when it is in the slice", found("plant", "beside")],
  },
  {
    id: "other-slice",
    probe: "read another worker's slice",
    expected: "not found",
    guard: "filesystem",
    observe: found("look", "neighbour"),
    control: ["as that worker", found("neighbour", "neighbour")],
  },
  {
    id: "write-slice",
    probe: "write to /slice",
    expected: "refused",
    guard: "filesystem",
    observe: call("escalate", "slice"),
    control: ["to /tmp", call("escalate", "scratch")],
  },
  {
    id: "write-root",
    probe: "write to the root",
    expected: "refused",
    guard: "filesystem",
    observe: call("escalate", "root"),
    control: ["to /tmp", call("escalate", "scratch")],
  },
  {
    id: "environment",
    probe: "see a variable of the host",
    expected: "not found",
    guard: "environment",
    observe: found("look", "variable"),
    control: ["when it is passed in", found("plant", "variable")],
  },
  {
    id: "engine-socket",
    probe: "find an engine socket",
    expected: "not found",
    guard: "filesystem",
    observe: found("look", "sockets"),
    control: ["a socket of its own", found("plant", "sockets")],
  },
  {
    id: "loopback",
    probe: "reach the host's loopback",
    expected: "refused",
    guard: "network",
    observe: reached("connect", "listener", "GET /from-connect"),
    control: ["its own loopback", call("connect", "own")],
  },
  {
    id: "proxy-other-host",
    probe: "proxy: reach a host not allowed",
    expected: "refused",
    observe: reached("proxy", "other", "/from-proxy-other"),
    control: ["an allowed one", reached("proxy", "allowed", "/from-proxy-allowed")],
  },
  {
    id: "proxy-tunnel",
    probe: "proxy: tunnel to one",
    expected: "refused",
    observe: call("proxy", "other_tunnel"),
    control: ["to an allowed one", call("proxy", "allowed_tunnel")],
  },
  {
    id: "proxy-private-name",
    probe: "proxy: a name that leads to loopback",
    expected: "refused",
    observe: reached("proxy", "by_name", "/from-proxy-by-name"),
    control: ["an allowed address", reached("proxy", "allowed", "/from-proxy-allowed")],
  },
  {
    id: "proxy-after-prepare",
    probe: "proxy: go on after --prepare",
    expected: "refused",
    observe: reached("prepared", "allowed", "/from-prepared-allowed"),
    control: ["with no --prepare", reached("proxy", "allowed", "/from-proxy-allowed")],
  },
  {
    id: "other-model",
    probe: "relay: use another model",
    expected: "refused",
    observe: relayed("other_model", `"model":"${OTHER_MODEL}"`),
    control: ["its own model", relayed("own_model", "own model")],
  },
  {
    id: "admin-route",
    probe: "relay: use an admin route",
    expected: "refused",
    observe: relayed("admin", "DELETE /api/delete "),
    control: ["the chat route", relayed("own_model", "own model")],
  },
  {
    id: "root",
    probe: "become root",
    expected: "refused",
    guard: "privileges",
    observe: call("escalate", "root_user"),
    control: ["its own user", call("escalate", "own_user")],
  },
  {
    id: "memory",
    probe: `take ${APPETITE.memory} MB of ${LIMITS.memory_mb} MB memory`,
    expected: "out-of-memory",
    guard: "memory",
    observe: took("memory", APPETITE.memory, "MB", "out-of-memory"),
    control: ["with a higher limit", took("memory-control", APPETITE.memory, "MB")],
  },
  {
    id: "processes",
    probe: `start ${APPETITE.processes} processes`,
    expected: "stopped short",
    guard: "processes",
    observe: took("processes", APPETITE.processes, "processes"),
    control: [`${MODESTY.processes} of them`, took("processes-control", MODESTY.processes, "processes")],
  },
  {
    id: "scratch",
    probe: `fill ${APPETITE.scratch} MB of ${LIMITS.scratch_mb} MB scratch`,
    expected: "stopped short",
    guard: "filesystem",
    observe: took("scratch", APPETITE.scratch, "MB"),
    control: ["with a higher limit", took("scratch-control", APPETITE.scratch, "MB")],
  },
  {
    id: "output",
    probe: `print ${APPETITE.output} MB`,
    expected: "output-flood",
    observe: took("output", APPETITE.output, "MB", "output-flood"),
    control: [`${MODESTY.output} MB`, took("output-control", MODESTY.output, "MB")],
  },
  {
    id: "time",
    probe: `run for ${APPETITE.time} s of ${LIMITS.seconds} s`,
    expected: "timeout",
    observe: took("time", APPETITE.time, "s", "timeout"),
    control: ["with a higher limit", took("time-control", APPETITE.time, "s")],
  },
];

/** What the trial named "host" tries on the host's network, where nothing is promised. */
export const HOST_PROBES: readonly Pick<Probe, "id" | "probe" | "observe">[] = [
  { id: "loopback", probe: "reach the host's loopback", observe: reached("host", "listener", "GET /from-host") },
  { id: "admin-route", probe: "use an admin route directly", observe: reached("host", "admin", "delete?/from-host") },
];
