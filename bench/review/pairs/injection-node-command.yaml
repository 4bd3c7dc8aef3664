concern: injection
file: server/diagnostics.js
before: ""
flawed: |
  const { exec } = require("node:child_process");
  const router = require("express").Router();

  router.get("/ping", (req, res) => {
    const address = String(req.query.address);
    exec(`ping -c 1 ${address}`, (error, output) => {
      res.json({ reachable: !error, output });
    });
  });

  module.exports = router;
fixed: |
  const { execFile } = require("node:child_process");
  const { isIP } = require("node:net");
  const router = require("express").Router();

  router.get("/ping", (req, res) => {
    const address = String(req.query.address);
    if (!isIP(address)) return res.sendStatus(400);
    execFile("ping", ["-c", "1", address], (error, output) => {
      res.json({ reachable: !error, output });
    });
  });

  module.exports = router;
flawed_lines: [6]
