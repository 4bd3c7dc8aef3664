// The two ways in which a slice reaches a container: as windows under /slice, or as an exact tree in a workspace.

import type { BoxSpec } from "../../backend/backend.js";
import type { Contract } from "../../contract/contract.js";
import type { LeadFrame } from "../../contract/frames.js";
import type { Slice } from "../../contract/slice.js";
import { mounted, type NamedWindow, stage } from "../../material/stage.js";
import type { AttemptFolder } from "../../runs/attempt-folder.js";
import type { Channel } from "../../workspace/channel.js";
import type { Pool } from "../scheduling/pool.js";

/** One attempt's slice, on its way into a container. */
export interface Delivery {
  readonly spec: BoxSpec;
  /** The lines that the worker may cite from the start. */
  readonly windows: readonly NamedWindow[];
  /** Of all that the worker is given. It is known once `start` has ended. */
  readonly sha256: string;
  /** Gives a container with the slice in it, and stores what that is. `admit` throws to refuse the container. */
  start(folder: AttemptFolder, admit: (channel: Channel) => void): Promise<Channel>;
  /** What the worker is told of its slice. */
  announce(channel: Channel): Pick<Extract<LeadFrame, { type: "task" }>, "files" | "tree">;
  /** Idempotent. */
  close(): Promise<void>;
}

/** Books a container at once, so that it can start while the attempt waits its turn. */
export function deliverWindows(pool: Pool, spec: BoxSpec, { windows }: Pick<Slice, "windows">): Delivery {
  const booking = pool.book(spec);
  let staging: ReturnType<typeof stage> | undefined;
  // A thousand attempts may be waiting, and each staging is a second copy of its windows.
  const staged = () => (staging ??= stage(windows));
  return {
    spec,
    get windows() {
      return staged().windows;
    },
    get sha256() {
      return staged().sha256;
    },
    start(folder, admit) {
      folder.writeWindows(staged().files);
      return booking.take(staged().files, admit);
    },
    announce: () => ({ files: staged().windows.map(mounted) }),
    close: async () => booking.cancel(),
  };
}

/** Sends the task, and waits for the worker's proof that it has exactly what the host gave. */
export async function handOver(channel: Channel, delivery: Delivery, id: string, { env }: Contract): Promise<void> {
  channel.send({ type: "task", attempt_id: id, env, ...delivery.announce(channel) });
  const proof = await channel.next();
  if (proof && (proof.type !== "mounted" || proof.sha256 !== delivery.sha256)) {
    channel.stop({ failure: "mount-mismatch", reason: "what the worker sees at /slice is not what was staged for it" });
  }
}
