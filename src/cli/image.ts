import { reviewParts } from "../apps/review/job-parts.js";
import { buildImage } from "../backend/engine/index.js";
import { printable } from "../contract/text.js";
import { isOffline } from "../setup/terminal.js";

export async function imageBuildCommand(
  name: string | undefined,
  flags: { offline?: boolean; tag?: string; output?: string },
): Promise<number> {
  const { env } = process;
  const onProgress = (message: string) => console.error(printable(message));
  const { tag, engine } = await buildImage({
    ...flags,
    name,
    layeredImages: reviewParts.layeredImages,
    runId: "build",
    env,
    offline: isOffline(flags, env),
    onProgress,
  });
  onProgress(`The image is ready on ${engine}${flags.output ? `, and in ${flags.output}` : ""}.`);
  console.log(tag);
  return 0;
}
