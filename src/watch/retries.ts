import type { Effects } from "../contract/result.js";
import { keyOf } from "./findings.js";

/** A command that behaves on its second try has still done what it did on its first. */
export function withEarlierFindings(effects: Effects, earlier: Effects | undefined): Effects {
  const watch = effects.watch ?? earlier?.watch;
  if (!watch) return effects;
  const all = [...(earlier?.watch?.findings ?? []), ...watch.findings];
  return { ...effects, watch: { ...watch, findings: [...new Map(all.map((one) => [keyOf(one), one])).values()] } };
}
