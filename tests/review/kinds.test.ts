import { expect, test } from "vitest";
import { isTypesOnly } from "../../src/apps/review/changes/kinds.js";

test.for([
  ["types/server.d.mts", true],
  ["test/types/reply.test-d.ts", true],
  ["src/reply.test-d.ts", false],
  ["src/d.ts", false],
])("whether %s holds only types: %s", ([file, expected]) => expect(isTypesOnly(file)).toBe(expected));
