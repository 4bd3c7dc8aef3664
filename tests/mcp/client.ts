import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished } from "vitest";
import type { Json } from "../rig/ollama.js";
import { CLI, type project } from "../rig/project.js";

/** The official client, talking to the built command in a user's folder. */
export async function connect({ dir, env }: Pick<ReturnType<typeof project>, "dir" | "env">, flags: string[]) {
  const client = new Client({ name: "test", version: "1.0.0" });
  const args = [CLI, "mcp", ...flags];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd: dir, env: env as Json }));
  onTestFinished(() => client.close());
  const call = (name: string, input: Json, options?: Json): Promise<Json> =>
    client.callTool({ name, arguments: input }, options);

  /** The structured reply of a call that must succeed. */
  async function ask(...request: Parameters<typeof call>): Promise<Json> {
    const { isError, content, structuredContent } = await call(...request);
    expect(isError, content[0].text).toBeFalsy();
    expect(JSON.parse(content[0].text)).toEqual(structuredContent);
    return structuredContent;
  }
  return { client, call, ask };
}

export const COUNT_JOB = `version: 1
name: count
inputs: [logs]
workers:
  - name: lines
    command: [sh, -c, 'cat * | wc -l']
`;
