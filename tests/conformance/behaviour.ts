import { expect, test } from "vitest";
import { failingLogs } from "../rig/project.js";
import { type Backend, endings, setUp, sh, taskOf } from "./backend.js";

const inputs = ["logs"];

export function behaviour(backend: Backend): void {
  test("a model worker gets the same call through, by itself and over the relay", async () => {
    const { run, ollama, eventsOf } = await setUp(backend, failingLogs("api"));
    const workers = [
      { name: "plain", task: "Explain." },
      { name: "sealed", task: "Explain.", sealed: true },
    ];
    const result = await run({ inputs, workers });
    expect(endings(result)).toEqual({ plain: "accepted", sealed: "accepted" });
    const sourceOf = (name: string) =>
      eventsOf("model-call").find(({ attempt_id }) => attempt_id?.includes(name))?.source;
    expect([sourceOf("plain"), sourceOf("sealed")]).toEqual([backend.hostNetwork ? "worker" : "host", "host"]);
    expect(ollama.chats[0]?.last).toContain("3| ERROR api: connection refused");
    expect(ollama.chats[1]?.body).toEqual(ollama.chats[0]?.body);
    expect(taskOf(result, "sealed")?.citations).toEqual([
      { file: "logs/api.log", line: 1, text: "INFO api is starting" },
    ]);
  });

  test("read, search and shell work on the slice, and a shell is sealed", async () => {
    const actions = [
      { tool: "read", file: "api.log", start_line: 4 },
      { tool: "search", text: "REFUSED" },
      { tool: "shell", command: "grep -c INFO api.log > /tmp/count; echo $(cat /tmp/count) in $PWD; exit 3" },
    ];
    const { run, ollama, eventsOf } = await setUp(
      backend,
      failingLogs("api"),
      ({ step, fit }) => actions[step - 1] ?? { tool: "answer", result: fit },
    );
    const result = await run({
      inputs,
      workers: [{ name: "tools", task: "Explain.", tools: ["read", "search", "shell"] }],
    });
    expect(endings(result)).toEqual({ tools: "accepted" });
    expect(ollama.chats.slice(1).map(({ last }) => last.split(/\n\n/)[0])).toEqual([
      "4| INFO api is stopping",
      "api.log:3| ERROR api: connection refused by the database",
      "exit code 3\n3 in /slice",
    ]);
    expect(eventsOf("tool-used").map(({ source, tool }) => [source, tool])).toEqual(
      actions.map(({ tool }) => ["worker", tool]),
    );
    expect(eventsOf("model-call").map(({ source }) => source)).toEqual(["host", "host", "host", "host"]);
  });

  test("a command's output is its result, and the receipt has the settings in force", async () => {
    const { run, ollama } = await setUp(backend, failingLogs("api"));
    const count = {
      name: "count",
      command: sh(`printf '{"lines": %d}' "$(cat * | wc -l)"`),
      output: { type: "object", required: ["lines"] },
      budget: { memory_mb: 200, scratch_mb: 5 },
    };
    const task = taskOf(await run({ inputs, workers: [count] }), "count");
    expect(task?.result).toEqual({ lines: 4 });
    expect(ollama.requests).toEqual([]);
    const sandbox = task?.attempts[0]?.receipt.sandbox;
    expect(sandbox?.applied).not.toEqual({});
    expect(sandbox?.inside).toMatchObject({
      ...{ has_capabilities: false, can_gain_privileges: false, root_writable: false, slice_writable: false },
      ...(!backend.unenforced.includes("memory") && { memory_bytes: 200 * 2 ** 20 }),
      ...(!backend.unenforced.includes("filesystem") && { scratch_bytes: 5 * 2 ** 20 }),
    });
    expect(sandbox?.inside.uid).toBeGreaterThan(0);
  });

  test("a failed command, a crash and lack of memory each have their own name", async () => {
    const { trials } = await setUp(backend);
    const limited = !backend.unenforced.includes("memory");
    const hog = "node -e 'Array.from({ length: 32 }, () => Buffer.alloc(2 ** 23, 1))'";
    const result = await trials([
      { name: "failing", command: sh("echo no such thing >&2; exit 4") },
      // Each ends with the code of a kill for memory, and says so.
      { name: "killed", command: sh("echo out of memory >&2; kill -9 $$") },
      { name: "crashing", impostor: sh("echo out of memory >&2; exit 137") },
      { name: "hiding", command: sh(`${hog}; echo all is well`), budget: { memory_mb: 160 } },
    ]);
    expect(endings(result)).toEqual({
      ...{ failing: "command-failed", killed: "command-failed", crashing: "crash" },
      hiding: limited ? "out-of-memory" : "accepted",
    });
    expect(taskOf(result, "failing")?.reason).toMatch(/code 4.*no such thing/);
    expect(result.status).toBe("incomplete");
  });

  const { toolchain, ownImage } = backend;
  if (toolchain) {
    test("the toolchain image has Python and git, and knows localhost", async () => {
      const { trials } = await setUp(backend);
      const script = `python3 -c 'import socket; print(socket.gethostbyname("localhost"))' && git --version`;
      const result = await trials([{ name: "tools", image: toolchain, command: sh(script) }]);
      expect(result.results[0]?.result).toEqual({ stdout: expect.stringMatching(/^127\.0\.0\.1\ngit version/) });
    });
  }
  if (ownImage) {
    test("a contract may name an image of the user's own, with no Node or libc, and a command gets its environment", async () => {
      const { trials } = await setUp(backend);
      const result = await trials([
        { name: "own", image: await ownImage(), command: sh("echo $OWN_IMAGE $NODE_OPTIONS; test ! -e /lib") },
      ]);
      expect(result.results[0]?.result).toEqual({ stdout: "yes --absent\n" });
    });
  }
}
