// The client's own Attach has no back-pressure and no time limit, and cannot tell an exit from a dropped connection.
import type { Socket } from "node:net";
import { type Readable, Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { ApiException } from "@kubernetes/client-node";
import { type ClientOptions, WebSocket } from "ws";
import { Outputs } from "../outputs.js";
import { type Cluster, REQUEST_MS } from "./cluster.js";
import { CONTAINER } from "./manifests.js";

/** Each message starts with the number of its stream. Version 5 added CLOSE, which ends one stream alone. */
const PROTOCOL = "v5.channel.k8s.io";
const [STDIN, STDOUT, STDERR, STATUS, CLOSE] = [0, 1, 2, 3, 255];

const MAX_MESSAGE_BYTES = 2 ** 20;

export interface Attachment {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Whether the server said that the container's output was complete. */
  complete(): boolean;
  /** Whether it keeps this process alive. */
  hold(isHeld: boolean): void;
  close(): void;
}

export function attach(cluster: Cluster, pod: string): Promise<Attachment> {
  const { config, server, namespace } = cluster.target;
  const path = `api/v1/namespaces/${namespace}/pods/${pod}/attach`;
  const url = `${server.replace(/\/$/, "")}/${path}?container=${CONTAINER}&stdin=true&stdout=true&stderr=true`;
  return cluster.call(async () => {
    const options: ClientOptions = { handshakeTimeout: REQUEST_MS, maxPayload: MAX_MESSAGE_BYTES };
    await config.applyToHTTPSOptions(options);
    const socket = new WebSocket(url.replace(/^http/, "ws"), PROTOCOL, options);
    const attachment = streamsOf(socket);
    return new Promise<Attachment>((resolve, reject) => {
      socket.on("open", () => resolve(attachment)).on("error", reject);
      socket.on("unexpected-response", async (_request, response) => {
        const headers = { "retry-after": response.headers["retry-after"] ?? "" };
        reject(new ApiException(response.statusCode ?? 0, "attach", await text(response).catch(() => ""), headers));
        socket.terminate();
      });
    });
  });
}

function streamsOf(socket: WebSocket): Attachment {
  const outputs = new Outputs(socket);
  let complete = false;
  let connection: Socket | undefined;
  socket.on("upgrade", (response) => (connection = response.socket));

  socket.on("message", (message: Buffer) => {
    const [number, payload] = [message[0], message.subarray(1)];
    if (number === STATUS) complete ||= payload.includes('"status":"Success"');
    if (number === STDOUT) outputs.push("stdout", payload);
    if (number === STDERR) outputs.push("stderr", payload);
  });
  socket.on("close", () => outputs.end());

  // Writing to a container that has ended is no error: its exit says what happened.
  const stdin = new Writable({
    write: (chunk: Buffer, _encoding, done) => socket.send(Buffer.concat([Buffer.of(STDIN), chunk]), () => done()),
    final: (done) => socket.send(Buffer.of(CLOSE, STDIN), () => done()),
  });
  const { stdout, stderr } = outputs;
  const hold = (isHeld: boolean) => void connection?.[isHeld ? "ref" : "unref"]();
  return { stdin, stdout, stderr, hold, complete: () => complete, close: () => socket.terminate() };
}
