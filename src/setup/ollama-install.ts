import { mkdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { messageOf, PortholeError } from "../contract/errors.js";
import { cacheHome } from "../host/home.js";
import { findProgram } from "../host/programs.js";
import { runCommand } from "./command.js";
import type { SetupContext } from "./context.js";
import { download, getText } from "./download.js";
import { findOllama } from "./ollama.js";
import { privateHome } from "./private-home.js";

const LATEST_RELEASE = "https://github.com/ollama/ollama/releases/latest/download";

/** Gets the ollama program, and gives its path. Only Homebrew puts it outside porthole's own folder. */
export async function installOllama(context: SetupContext, releaseUrl: string = LATEST_RELEASE): Promise<string> {
  const { env } = context;
  const conda = ["micromamba", "mamba", "conda"].map((name) => findProgram(name, env.PATH)).find(Boolean);
  const brew = findProgram("brew", env.PATH);
  try {
    if (conda) await fromCondaForge(conda, context);
    else if (brew && (await context.confirm("Run `brew install ollama`?"))) {
      await runCommand([brew, "install", "ollama"], env);
    } else await fromRelease(releaseUrl, context);

    const program = findOllama(env);
    if (!program) throw new Error("the package has no ollama program");
    return program;
  } catch (error) {
    await rm(privateHome(env).prefix, { recursive: true, force: true });
    throw new PortholeError(
      "model",
      `Ollama could not be installed: ${messageOf(error)}.`,
      "Install it from https://ollama.com/download, or name one that is running with --ollama URL.",
      { cause: error },
    );
  }
}

async function fromCondaForge(conda: string, { env, progress }: SetupContext): Promise<void> {
  const { prefix } = privateHome(env);
  progress.say(`Installing Ollama from conda-forge into ${prefix}`);
  // The CUDA build is many times the size, and of no use without the card.
  const build = process.platform === "linux" && !findProgram("nvidia-smi", env.PATH) ? "ollama=*=cpu*" : "ollama";
  await rm(prefix, { recursive: true, force: true });
  await runCommand([conda, "create", "-qy", "-p", prefix, "--override-channels", "-c", "conda-forge", build], env);
}

async function fromRelease(releaseUrl: string, { env, progress }: SetupContext): Promise<void> {
  const { prefix } = privateHome(env);
  const { name, sha256 } = archiveIn(await getText(`${releaseUrl}/sha256sum.txt`, env));
  if (name.endsWith(".zst") && !findProgram("zstd", env.PATH))
    throw new Error(`it takes the zstd program to unpack ${name}`);

  progress.say(`Installing Ollama from ${releaseUrl} into ${prefix}`);
  const path = join(cacheHome(env), "downloads", name);
  const onProgress = (done: number, total: number) => progress.transfer(name, done, total);
  await download({ url: `${releaseUrl}/${name}`, env, path, sha256, onProgress });

  // The archive for Linux holds bin/ and lib/, and the one for macOS is flat.
  const staging = `${prefix}.partial`;
  const target = process.platform === "darwin" ? join(staging, "bin") : staging;
  await mkdir(target, { recursive: true });
  await runCommand(["tar", "-xf", path, "-C", target], env);
  await rm(prefix, { recursive: true, force: true });
  await rename(staging, prefix);
  await rm(path);
}

/** The release's own list says which archive this machine takes, since its compression has changed over time. */
function archiveIn(checksums: string): { name: string; sha256: string } {
  const { platform, arch } = process;
  const stem = platform === "darwin" ? "ollama-darwin" : `ollama-${platform}-${arch === "x64" ? "amd64" : arch}`;
  const line = new RegExp(`^([0-9a-f]{64})\\s+(?:\\*|\\./)?(${stem}\\.(?:tgz|tar\\.zst))$`, "m");
  const [, sha256, name] = line.exec(checksums) ?? [];
  if (!name || !sha256) throw new Error(`its release has no archive for ${platform} on ${arch}`);
  return { name, sha256 };
}
