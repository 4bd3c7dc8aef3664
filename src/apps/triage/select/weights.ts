import type { FeatureName } from "./features.js";
import { FITTED } from "./fitted.js";

/** What each feature adds to the logarithm of a line's odds of being the cause. */
export type Weights = Record<FeatureName, number>;

/** The labelled logs have no build that was stopped for its silence, and too few baselines, to fit these. */
export const UNFITTED: Pick<Weights, "stalled" | "inBaseline"> = { stalled: 6, inBaseline: -3 };

export const WEIGHTS: Weights = { ...FITTED, ...UNFITTED };
