// What a worker's Pod goes through before it becomes the worker: it proves its seal, and takes a key for its output.
// The node writes all that a container prints to a log, which collectors copy. What goes in is never logged.
import { createDecipheriv, randomBytes } from "node:crypto";
import { pipeline, type Readable } from "node:stream";
import { type Gap, WORKER } from "../backend.js";
import type { Launched } from "./launcher.js";
import { answering, asker } from "./probe.js";
import { type Proof, REACHES } from "./seal.js";

/** It only hides: the connection to the API server keeps the bytes whole. Each key is used once, so the counter starts at 0. */
const CIPHER = "aes-256-ctr";

export function gatedWorker(worker: string = WORKER): string[] {
  return answering(`${REACHES}
    function becomeWorker(key) {
      const cipher = require("crypto").createCipheriv("${CIPHER}", Buffer.from(key, "hex"), Buffer.alloc(16));
      process.stdout.write = (chunk, ...rest) => say(cipher.update(chunk), rest.find((one) => typeof one === "function"));
      hangUp();
      require(${JSON.stringify(worker)});
      process.stdin.resume();
      return true;
    }
    const answer = (question) => (question.key ? becomeWorker(question.key) : reaches(question));`);
}

/** Gives the worker's stdout in the clear. If it fails, nothing of the Pod is left. */
export async function passGate(launched: Launched, prove: Proof): Promise<{ stdout: Readable; gaps: Gap[] }> {
  const ask = asker(launched);
  const key = randomBytes(32);
  try {
    const gaps = await prove(ask);
    await ask({ key: key.toString("hex") });
    return { gaps, stdout: pipeline(launched.stdout, createDecipheriv(CIPHER, key, Buffer.alloc(16)), () => {}) };
  } catch (error) {
    await launched.destroy();
    throw error;
  }
}
