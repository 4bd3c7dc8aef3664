import { setImmediate as nextTurn } from "node:timers/promises";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { Clock } from "../../src/lead/scheduling/clock.js";
import { type Claimant, Permits } from "../../src/lead/scheduling/permits.js";
import { TokenBudget } from "../../src/lead/scheduling/token-budget.js";

const claimant = (sliceId: string, more: Partial<Claimant> = {}): Claimant => ({
  ...{ sliceId, model: "small", prefix: "read", awaited: false, signal: new AbortController().signal },
  ...more,
});

describe("permits", () => {
  async function turns(order: string[], ...claimants: Claimant[]) {
    const [permits, served] = [new Permits(1), [] as string[]];
    const all = claimants.map(async (one) => {
      const permit = permits.for(one);
      if (await permit.acquire()) served.push(one.sliceId);
      permit.release();
    });
    await nextTurn();
    expect(served).toEqual([]);
    permits.open(order);
    await Promise.all(all);
    return served.join("");
  }

  it("go by the plan, and to nobody before there is one", async () => {
    expect(await turns(["c", "a", "b"], claimant("a"), claimant("b"), claimant("c"))).toBe("cab");
  });

  it("keep to the model and the prompt in use, but serve first those that a container waits for", async () => {
    const others = [claimant("b", { model: "large" }), claimant("c", { prefix: "review" }), claimant("d")];
    expect(await turns([..."abcde"], claimant("a"), ...others, claimant("e", { awaited: true }))).toBe("eadcb");
  });

  it("pass over one that is cancelled", async () => {
    expect(await turns([..."ab"], claimant("a", { signal: AbortSignal.abort() }), claimant("b"))).toBe("b");
  });

  it("let a child work while its parent waits, and are given back only once", async () => {
    const permits = new Permits(1);
    permits.open(["a"]);
    const [parent, child, late] = [1, 2, 3].map(() => permits.for(claimant("a")));
    await parent.acquire();
    expect(await parent.releaseFor(() => child.acquire().finally(child.release))).toBe(true);
    child.release();
    const waiting = late.acquire();
    expect(await Promise.race([waiting, nextTurn("held")])).toBe("held");
    parent.release();
    expect(await waiting).toBe(true);
  });
});

it("a clock stands still while its worker waits, and can be shortened but not lengthened", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const ended: string[] = [];
  const clock = new Clock(10, () => ended.push("timeout"));
  vi.advanceTimersByTime(4000);
  void clock.pauseFor(new Promise((resolve) => setTimeout(resolve, 60_000)));
  await vi.advanceTimersByTimeAsync(61_000);
  expect([clock.remainingMs, ended]).toEqual([5000, []]);

  clock.shorten(9, () => ended.push("longer"));
  clock.shorten(2, () => ended.push("straggler"));
  vi.advanceTimersByTime(2000);
  expect(ended).toEqual(["straggler"]);
});

it("a child's tokens are also its parent's", () => {
  const parent = new TokenBudget(100);
  const [one, other] = [new TokenBudget(80, parent), new TokenBudget(80, parent)];
  one.spend(90);
  expect([one.overspent, parent.overspent, other.remaining]).toEqual([true, false, 10]);
});
