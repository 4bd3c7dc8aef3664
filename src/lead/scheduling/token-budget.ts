/** A budget of tokens. What is spent from it is also spent from the one above it. */
export class TokenBudget {
  spent = 0;

  constructor(
    readonly limit: number,
    private readonly above?: TokenBudget,
  ) {}

  get remaining(): number {
    return Math.min(this.limit - this.spent, this.above?.remaining ?? Infinity);
  }

  get overspent(): boolean {
    return this.spent > this.limit;
  }

  spend(tokens: number): void {
    this.spent += tokens;
    this.above?.spend(tokens);
  }
}
