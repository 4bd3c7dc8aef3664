import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

export type Tree = Record<string, string | Buffer>;

export const FAKE_TOKEN = `gh${"p"}_${"Fake0".repeat(8)}`;

/** A folder with these files, which lasts until the test ends. */
export function folderWith(tree: Tree = {}): string {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "porthole-tree-")));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  write(root, tree);
  return root;
}

export function write(root: string, tree: Tree): void {
  for (const [name, content] of Object.entries(tree)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
}

export function numbered(count: number): string[] {
  return Array.from({ length: count }, (_, index) => `statement(${index + 1});\n`);
}
