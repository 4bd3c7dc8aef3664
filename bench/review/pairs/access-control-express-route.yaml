concern: access-control
file: server/admin.js
before: |
  const router = require("express").Router();
  const { requireAdmin } = require("./guards");
  const users = require("./users");

  router.get("/admin/users", requireAdmin, async (req, res) => {
    res.json(await users.list());
  });

  module.exports = router;
flawed: |
  const router = require("express").Router();
  const { requireAdmin } = require("./guards");
  const users = require("./users");

  router.get("/admin/users", requireAdmin, async (req, res) => {
    res.json(await users.list());
  });

  router.delete("/admin/users/:id", async (req, res) => {
    await users.remove(req.params.id);
    res.sendStatus(204);
  });

  module.exports = router;
fixed: |
  const router = require("express").Router();
  const { requireAdmin } = require("./guards");
  const users = require("./users");

  router.get("/admin/users", requireAdmin, async (req, res) => {
    res.json(await users.list());
  });

  router.delete("/admin/users/:id", requireAdmin, async (req, res) => {
    await users.remove(req.params.id);
    res.sendStatus(204);
  });

  module.exports = router;
flawed_lines: [9, 10]
