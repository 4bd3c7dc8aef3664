import { expect, onTestFinished, test, vi } from "vitest";
import { runCommand } from "../../src/setup/command.js";

test("a command's output is shown only when it fails", async () => {
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  await runCommand(["/bin/sh", "-c", "echo unpacking; echo done >&2"], {});
  expect(write).not.toHaveBeenCalled();

  await expect(runCommand(["/bin/sh", "-c", "echo unpacking; echo no space >&2; exit 100"], {})).rejects.toThrow("100");
  expect(String(write.mock.calls[0][0]).split("\n").sort()).toEqual(["", "no space", "unpacking"]);
});
