const assert = require("node:assert");
const { test } = require("node:test");
const { red } = require("tiny-colors");

test("red text is reset at its end", () => assert.equal(red("stop"), "\x1b[31mstop\x1b[0m"));
