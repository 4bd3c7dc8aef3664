import { expect, it } from "vitest";
import { hasTypedSecret, redactCommand } from "../../src/material/withheld.js";

it.for([
  [["mysql", "--password", "hunter2secret", "app"], /^mysql\|--password\|\[REDACTED:[\w-]+\]\|app$/],
  [
    ["curl", "-H", "Authorization: Bearer a1b2c3d4e5f6g7h8i9j0", "x"],
    /^curl\|-H\|Authorization: Bearer \[REDACTED:[\w-]+\]\|x$/,
  ],
  [["sh", "-c", "psql postgres://app:hunter2secret@db/app; ls"], /app:\[REDACTED:[\w-]+\]@db\/app; ls$/],
  [["grep", "", "[REDACTED:", "a b"], /^grep\|\|\[REDACTED:\|a b$/],
] as const)("%j keeps its words and loses its secret", ([command, kept]) => {
  expect(redactCommand(command).join("|")).toMatch(kept);
  expect(hasTypedSecret({ command })).toBe(command[0] !== "grep");
});
