import { describe, expect, it } from "vitest";
import { z } from "zod";
import { safeSchema } from "../../src/models/safe-schema.js";

describe("the schema for the model", () => {
  it("keeps the shape, and drops what crashes the runner", () => {
    const full = z.object({
      id: z.string().regex(/\d+/).max(5000),
      tag: z.string().max(20).optional(),
      count: z.int().min(0),
      kind: z.discriminatedUnion("is", [z.object({ is: z.literal("a") }), z.object({ is: z.literal("b") })]),
    });
    const variant = (is: string) => ({ type: "object", properties: { is: { enum: [is] } }, required: ["is"] });
    expect(safeSchema(z.toJSONSchema(full))).toEqual({
      type: "object",
      properties: {
        id: { type: "string" },
        tag: { type: "string", maxLength: 20 },
        count: { type: "integer", minimum: 0 },
        kind: { anyOf: [variant("a"), variant("b")] },
      },
      required: ["id", "count", "kind"],
    });
  });

  it("spells out any value, since the grammar reads an empty schema as any object", () => {
    const any = { anyOf: expect.arrayContaining([{ type: "string" }, { type: "array" }, { type: "null" }]) };
    expect(safeSchema({ type: "array" })).toEqual({ type: "array", items: any });
    expect(safeSchema({ properties: { value: {} } })).toMatchObject({ properties: { value: any } });
  });

  it("unrolls a schema that refers to itself, to a bounded size", () => {
    const safe = JSON.stringify(
      safeSchema({ type: "object", properties: { left: { $ref: "#" }, right: { $ref: "#" } } }),
    );
    expect(safe).not.toContain("$ref");
    expect(safe.length).toBeLessThan(50_000);
  });
});
