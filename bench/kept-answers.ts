// Stands before a real Ollama and keeps its answers, so that a measurement can be stopped and pays only for what changed.
import { once } from "node:events";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { httpTransport } from "../src/models/transport.js";

export interface KeptAnswers {
  url: string;
  /** How many questions have gone unanswered for lack of time. The file lists them, with no `reply`. */
  unanswered(): number;
  close(): void;
}

export async function keptAnswers(ollama: string, file: string, minutes: number): Promise<KeptAnswers> {
  const stored = existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
  const kept = new Map<string, string | undefined>();
  for (const { question, reply } of stored.map((line) => JSON.parse(line))) kept.set(question, reply);
  const deadline = Date.now() + minutes * 60_000;
  let unanswered = 0;

  async function forward(method: string, path: string, body?: string) {
    const response = await httpTransport()({ url: ollama + path, method, headers: {}, body });
    return { status: response.status, reply: await text(response.body as AsyncIterable<Uint8Array>) };
  }

  async function chat(body: string) {
    // The number of threads follows the machine's load.
    const question = body.replace(/"num_thread":\d+,/, "");
    const known = kept.get(question);
    if (known) return { status: 200, reply: known };
    const answer = Date.now() < deadline ? await forward("POST", "/api/chat", body) : undefined;
    const reply = answer?.status === 200 ? answer.reply : undefined;
    if (reply || !kept.has(question)) appendFileSync(file, `${JSON.stringify({ question, reply })}\n`);
    kept.set(question, reply);
    if (!answer) unanswered++;
    return answer ?? { status: 400, reply: '{"error":"the time for new questions is over"}' };
  }

  const server = createServer(async (request, response) => {
    const { method = "GET", url = "" } = request;
    const body = (await text(request)) || undefined;
    const { status, reply } = await (url === "/api/chat" && body ? chat(body) : forward(method, url, body));
    response.writeHead(status).end(reply);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, unanswered: () => unanswered, close: () => void server.close() };
}
