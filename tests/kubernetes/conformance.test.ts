import { describe } from "vitest";
import { conformance } from "../conformance/suite.js";
import { backend } from "./harness.js";

describe("kubernetes", () => conformance(backend));
