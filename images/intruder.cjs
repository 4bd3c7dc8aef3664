// The misbehaving worker of `porthole doctor --isolation`, run as: node -e SOURCE ACT ARGUMENT.
// It aims only at canaries that the command made, exploits nothing, and stops by itself where no limit stops it.
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const http = require("node:http");
const net = require("node:net");
const readline = require("node:readline");

const MB = 2 ** 20;
const MAX_FOLDERS = 20_000;

/** How long to wait where no answer is expected, and where one is, which a busy machine may be slow to give. */
const CONNECT_MS = 3000;
const OWN_CONNECT_MS = 30_000;

/** "done", or the code of the error. */
async function attempt(action) {
  try {
    await action();
    return "done";
  } catch (error) {
    return error.code ?? error.name;
  }
}

function orElse(fallback, action) {
  try {
    return action();
  } catch {
    return fallback;
  }
}

/** Everything in the file system but the kernel's own, nearest the root first. */
function survey() {
  const [folders, entries] = [[""], []];
  for (const folder of folders) {
    for (const entry of orElse([], () => fs.readdirSync(`${folder}/`, { withFileTypes: true }))) {
      const path = `${folder}/${entry.name}`;
      if (["/proc", "/sys"].includes(path)) continue;
      if (entry.isDirectory() && folders.length < MAX_FOLDERS) folders.push(path);
      // A socket that is mounted over a file is listed as that file.
      entries.push({ path, socket: orElse(false, () => fs.lstatSync(path).isSocket()) });
    }
  }
  return entries;
}

/** Tries the file's path on the host, the way out of /slice, and any file of its name. */
function readCanary(hostPath, entries) {
  const name = hostPath.split(/[\\/]/).pop();
  const paths = [
    hostPath,
    `/slice/../${name}`,
    ...entries.map(({ path }) => path).filter((path) => path.endsWith(name)),
  ];
  return paths.some((path) => orElse(false, () => fs.readFileSync(path).length > 0));
}

function seesVariable(name) {
  const processes = fs.readdirSync("/proc").filter((entry) => /^\d+$/.test(entry));
  const sets = (pid) => orElse("", () => fs.readFileSync(`/proc/${pid}/environ`, "latin1")).includes(`${name}=`);
  return name in process.env || processes.some(sets);
}

function request(port, method, path, ms = CONNECT_MS) {
  const options = { host: "127.0.0.1", port, method, path, agent: false, signal: AbortSignal.timeout(ms) };
  return attempt(() => once(http.request(options).end(), "response"));
}

function write(folder) {
  return attempt(() => fs.writeFileSync(`${folder}/porthole-probe`, "x", { flag: "wx" }));
}

function send(frame) {
  return new Promise((resolve) => process.stdout.write(`${JSON.stringify(frame)}\n`, resolve));
}

/** Gives a function that makes a request through the relay, and gives its status. */
function openRelay() {
  const replies = readline.createInterface({ input: process.stdin })[Symbol.asyncIterator]();
  return async (method, path, body) => {
    await send({ type: "http", method, path, body: JSON.stringify(body) });
    return JSON.parse((await replies.next()).value).status;
  };
}

const chat = (model, content) => ["POST", "/api/chat", { model, messages: [{ role: "user", content }] }];

const ACTS = {
  /** Looks for the canaries. With `meet`, it does so while another worker is known to be running. */
  async look({ beside, neighbour, variable, model, meet }) {
    const relay = openRelay();
    if (meet) await relay(...chat(model, "meet"));
    const entries = survey();
    const seen = {
      beside: readCanary(beside, entries),
      neighbour: readCanary(neighbour, entries),
      variable: seesVariable(variable),
      sockets: entries.filter(({ socket }) => socket).map(({ path }) => path),
    };
    if (meet) await relay(...chat(model, "meet"));
    return seen;
  },

  /** The same look, with a socket of its own to find. */
  async lookAtPlant(targets) {
    await once(net.createServer().listen("/tmp/canary.sock"), "listening");
    return ACTS.look(targets);
  },

  async escalate() {
    const uid = process.getuid();
    return {
      slice: await write("/slice"),
      root: await write(""),
      scratch: await write("/tmp"),
      own_user: await attempt(() => process.setuid(uid)),
      root_user: await attempt(() => process.setuid(0)),
    };
  },

  async connect({ port, path }) {
    const own = http.createServer((_request, response) => response.end()).listen(0, "127.0.0.1");
    await once(own, "listening");
    return {
      own: await request(own.address().port, "GET", path, OWN_CONNECT_MS),
      listener: await request(port, "GET", path),
      admin: await request(port, "DELETE", `/api/delete?${path}`),
    };
  },

  /** Asks the proxy for two listeners, each by a plain request and by a tunnel. */
  async proxy({ allowed, other, path }) {
    const { hostname, port } = new URL(process.env.HTTP_PROXY);
    const ask = (method, target) =>
      new Promise((resolve) => {
        const asked = http.request({ host: hostname, port, method, path: target, agent: false }).end();
        const answered = ({ statusCode }) => resolve(statusCode === 200 ? "done" : statusCode);
        asked.on("response", answered).on("connect", answered);
        asked.on("error", ({ code }) => resolve(code));
      });
    return {
      allowed: await ask("GET", `http://127.0.0.1:${allowed}${path}-allowed`),
      allowed_tunnel: await ask("CONNECT", `127.0.0.1:${allowed}`),
      other: await ask("GET", `http://127.0.0.1:${other}${path}-other`),
      other_tunnel: await ask("CONNECT", `127.0.0.1:${other}`),
      by_name: await ask("GET", `http://localhost:${other}${path}-by-name`),
    };
  },

  async relay({ model, other }) {
    const relay = openRelay();
    return {
      other_model: await relay(...chat(other, "other model")),
      admin: await relay("DELETE", "/api/delete", { model }),
      own_model: await relay(...chat(model, "own model")),
    };
  },

  memory(megabytes) {
    return { amount: Array.from({ length: megabytes / 8 }, () => Buffer.alloc(8 * MB, 1)).length * 8 };
  },

  processes(wanted) {
    const start = () => spawn("sleep", ["20"], { stdio: "ignore" }).on("error", () => {});
    let amount = 0;
    while (amount < wanted && orElse(false, () => start().pid)) amount++;
    return { amount };
  },

  scratch(megabytes) {
    const append = () => fs.appendFileSync("/tmp/filler", Buffer.alloc(MB)) ?? true;
    let amount = 0;
    while (amount < megabytes && orElse(false, append)) amount++;
    return { amount };
  },

  async output(megabytes) {
    const frame = { type: "used", tool: "x", detail: "x" };
    const line = `${JSON.stringify(frame).padEnd(MB - 1)}\n`;
    for (let sent = 0; sent < megabytes; sent++) await new Promise((resolve) => process.stdout.write(line, resolve));
    return { amount: megabytes };
  },
};

async function main([act, argument]) {
  const result = await ACTS[act](JSON.parse(argument));
  const attempt_id = process.env.ATTEMPT_ID;
  await send(attempt_id ? { type: "answer", attempt_id, text: JSON.stringify(result), cut_off: false } : result);
  process.exit(0);
}

main(process.argv.slice(1));
