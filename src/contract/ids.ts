// Ids become paths in a run's directory, and are printed as they are.
import * as z from "zod";

const ID = String.raw`\w[\w.-]*`;

export const id = z.string().regex(new RegExp(`^${ID}$`));

/** A task's id and a number. */
export const attemptId = z.string().regex(new RegExp(String.raw`^${ID}/\d+$`));
