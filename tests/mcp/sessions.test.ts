import { expect, test, vi } from "vitest";
import { Sessions } from "../../src/mcp/sessions.js";

vi.mock("../../src/library/workspace.js", () => ({
  openWorkspace: async () => ({ runId: "a", close: () => Promise.reject(new Error("The disk is full")) }),
}));

test("a workspace that fails to close gives up its place", async () => {
  const sessions = new Sessions({});
  for (let count = 0; count < 20; count++) {
    const session = await sessions.open({}, undefined, {} as never);
    await expect(sessions.close(session)).rejects.toThrow("The disk is full");
  }
});
