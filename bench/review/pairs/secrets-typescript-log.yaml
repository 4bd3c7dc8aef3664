concern: secrets
file: src/auth/login.ts
before: |
  import { logger } from "../logger.js";
  import { openSession, verify } from "./accounts.js";

  export async function login(email: string, password: string) {
    const account = await verify(email, password);
    if (!account) {
      return undefined;
    }
    return openSession(account);
  }
flawed: |
  import { logger } from "../logger.js";
  import { openSession, verify } from "./accounts.js";

  export async function login(email: string, password: string) {
    const account = await verify(email, password);
    if (!account) {
      logger.warn({ email, password }, "login failed");
      return undefined;
    }
    return openSession(account);
  }
fixed: |
  import { logger } from "../logger.js";
  import { openSession, verify } from "./accounts.js";

  export async function login(email: string, password: string) {
    const account = await verify(email, password);
    if (!account) {
      logger.warn({ email }, "login failed");
      return undefined;
    }
    return openSession(account);
  }
flawed_lines: [7]
