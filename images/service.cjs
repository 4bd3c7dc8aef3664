// What the lead runs in a service's container, with porthole's own Node. Its argument is a request as JSON.
const fs = require("node:fs");

const { task, ...request } = JSON.parse(process.argv[2]);

/** Fills the folders that the service writes to, and prints how its image is started. */
function prepare({ facts, seeds, folders }) {
  const text = fs.readFileSync(facts, "utf8");
  for (const [path, place] of Object.entries(JSON.parse(text).folders)) {
    if (fs.existsSync(seeds + path)) copy(seeds + path, place);
    else fs.mkdirSync(place, { recursive: true });
  }
  for (const folder of folders) fs.mkdirSync(folder, { recursive: true });
  console.log(text);
}

/** fs.cp would give up at a mount point, whose mode is not ours to set, or at a folder that the engine has sealed. */
function copy(from, to) {
  const stats = fs.lstatSync(from);
  if (stats.isDirectory()) {
    const isNew = fs.mkdirSync(to, { recursive: true });
    for (const name of fs.readdirSync(from)) copy(`${from}/${name}`, `${to}/${name}`);
    if (isNew) fs.chmodSync(to, stats.mode);
  } else if (!fs.existsSync(to)) {
    if (stats.isFile()) fs.copyFileSync(from, to);
    else fs.symlinkSync(fs.readlinkSync(from), to);
  }
}

/** Prints a line of JSON, ten times a second, on what listens in the container and how busy it is. */
function watch() {
  const look = () => {
    const others = list("/proc").filter((pid) => /^\d+$/.test(pid) && pid !== "1" && Number(pid) !== process.pid);
    const holders = new Map();
    for (const pid of others) {
      for (const fd of list(`/proc/${pid}/fd`)) {
        const inode = /^socket:\[(\d+)/.exec(attempt(() => fs.readlinkSync(`/proc/${pid}/fd/${fd}`)))?.[1];
        holders.set(inode, [...(holders.get(inode) ?? []), pid]);
      }
    }
    const stats = new Map(others.map((pid) => [pid, read(`/proc/${pid}/stat`).split(") ").at(-1).split(" ")]));
    // The worker's own children are reapers, and the oldest process below those is the service's.
    const first = String(Math.min(...others.filter((pid) => Number(stats.get(pid)[1]) > 1)));
    const listeners = `${read("/proc/net/tcp")}${read("/proc/net/tcp6")}`.split("\n").flatMap((row) => {
      const [, local = "", , state, , , , , , inode] = row.trim().split(/\s+/);
      const pids = holders.get(inode);
      if (state !== "0A" || !pids || pids.some(isPostgresStarting)) return [];
      const [address, port] = local.split(":");
      return {
        port: parseInt(port, 16),
        inode,
        everywhere: /^0+$/.test(address),
        byFirstProcess: pids.includes(first),
      };
    });
    // Each process's own time, and that of the children that it has waited for, in hundredths of a second.
    const ticks = [...stats.values()].flatMap((fields) => fields.slice(11, 15));
    console.log(JSON.stringify({ listeners, cpuMs: 10 * ticks.reduce((sum, count) => sum + Number(count), 0) }));
  };
  setInterval(look, 100);
}

/** Postgres listens before it takes clients. Its working folder has a file that says which it is doing. */
function isPostgresStarting(pid) {
  return /^(starting|stopping)/.test(read(`/proc/${pid}/cwd/postmaster.pid`).split("\n")[7] ?? "");
}

const read = (path) => attempt(() => fs.readFileSync(path, "utf8"));
const list = (path) => attempt(() => fs.readdirSync(path)) || [];

/** Processes end while they are looked at. */
function attempt(step) {
  try {
    return step();
  } catch {
    return "";
  }
}

({ prepare, watch })[task](request);
