// Fits the weights of a linear ranking, so that the softmax of each list puts as much as it can on the right items.

interface Ranking {
  items: { features: Record<string, number | boolean | undefined>; right: boolean }[];
  /** How much the list counts. */
  share: number;
}

const STEPS = 60;
const STEP_SIZE = 0.15;
/** How hard weights are pulled to zero, which keeps one repository's habits out of them. */
const PULL = 0.01;

/** Gradient descent with Adam from zero, so the same lists always give the same weights. */
export function fit(rankings: readonly Ranking[], names: readonly string[]): Record<string, number> {
  const lists = rankings
    .filter(({ items }) => items.some(({ right }) => right))
    .map(({ items, share }) => ({ items: packed(items, names), share }));
  const total = lists.reduce((sum, { share }) => sum + share, 0);
  const [weights, speeds, spreads] = [0, 0, 0].map(() => new Float64Array(names.length));
  for (let step = 1; step <= STEPS; step++) {
    const slopes = weights.map((weight) => weight * PULL * total);
    for (const { items, share } of lists) addSlopes(items, share, weights, slopes);
    for (const [at, slope] of slopes.entries()) {
      speeds[at] = 0.9 * speeds[at] + 0.1 * slope;
      spreads[at] = 0.99 * spreads[at] + 0.01 * slope ** 2;
      weights[at] -=
        (STEP_SIZE * speeds[at]) / (1 - 0.9 ** step) / (Math.sqrt(spreads[at] / (1 - 0.99 ** step)) + 1e-8);
    }
  }
  return Object.fromEntries(names.map((name, at) => [name, Number(weights[at].toFixed(2))]));
}

type Packed = { columns: number[]; values: number[]; right: boolean }[];

function packed(items: Ranking["items"], names: readonly string[]): Packed {
  return items.map(({ features, right }) => {
    const columns = [...names.keys()].filter((at) => features[names[at]]);
    return { columns, values: columns.map((at) => Number(features[names[at]])), right };
  });
}

/** The loss of a list is minus the logarithm of the share that its right items get. */
function addSlopes(items: Packed, share: number, weights: Float64Array, slopes: Float64Array): void {
  let all = 0;
  let right = 0;
  const odds = items.map((item) => {
    let score = 0;
    for (let at = 0; at < item.columns.length; at++) score += weights[item.columns[at]] * item.values[at];
    const value = Math.exp(score);
    all += value;
    if (item.right) right += value;
    return value;
  });
  for (const [index, item] of items.entries()) {
    const slope = share * (odds[index] / all - (item.right ? odds[index] / right : 0));
    for (let at = 0; at < item.columns.length; at++) slopes[item.columns[at]] += slope * item.values[at];
  }
}
