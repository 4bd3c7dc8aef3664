concern: secrets
file: server/status.js
before: |
  const router = require("express").Router();
  const { version } = require("../package.json");

  router.get("/status", (req, res) => {
    res.json({
      version,
      uptime: process.uptime(),
    });
  });

  module.exports = router;
flawed: |
  const router = require("express").Router();
  const { version } = require("../package.json");

  router.get("/status", (req, res) => {
    res.json({
      version,
      uptime: process.uptime(),
      environment: process.env,
    });
  });

  module.exports = router;
fixed: |
  const router = require("express").Router();
  const { version } = require("../package.json");

  router.get("/status", (req, res) => {
    res.json({
      version,
      uptime: process.uptime(),
      environment: process.env.NODE_ENV,
    });
  });

  module.exports = router;
flawed_lines: [8]
