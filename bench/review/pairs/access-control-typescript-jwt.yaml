concern: access-control
file: src/auth/identify.ts
before: ""
flawed: |
  import type { NextFunction, Request, Response } from "express";
  import jwt from "jsonwebtoken";

  export function identify(req: Request, res: Response, next: NextFunction) {
    const presented = req.get("authorization")?.split(" ")[1] ?? "";
    try {
      res.locals.user = jwt.decode(presented);
    } catch {
      return res.sendStatus(401);
    }
    return res.locals.user ? next() : res.sendStatus(401);
  }
fixed: |
  import type { NextFunction, Request, Response } from "express";
  import jwt from "jsonwebtoken";
  import { publicKey } from "./keys.js";

  export function identify(req: Request, res: Response, next: NextFunction) {
    const presented = req.get("authorization")?.split(" ")[1] ?? "";
    try {
      res.locals.user = jwt.verify(presented, publicKey, { algorithms: ["RS256"] });
    } catch {
      return res.sendStatus(401);
    }
    return res.locals.user ? next() : res.sendStatus(401);
  }
flawed_lines: [7]
