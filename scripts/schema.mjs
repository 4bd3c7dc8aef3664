// Writes the JSON Schema that editors check job files against. Run it after a build.
import { writeFileSync } from "node:fs";
import { z } from "zod";
import { jobSchema } from "../dist/jobs/schema.js";

writeFileSync("schema/job.schema.json", `${JSON.stringify(z.toJSONSchema(jobSchema, { io: "input" }), null, 2)}\n`);
