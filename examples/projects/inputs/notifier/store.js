import { createClient } from "redis";

export const store = createClient({ url: "redis://cache.example" });
