// Opens a workspace, starts a server in it, calls it, outlives a timeout, and takes a patch.
import { fileURLToPath } from "node:url";
import { openWorkspace } from "porthole-runtime";

const CALL = `
  const call = () => fetch("http://127.0.0.1:8080").then((reply) => reply.text()).then(console.log, () => setTimeout(call, 50));
  call();`;

const box = await openWorkspace({ path: fileURLToPath(new URL("app", import.meta.url)) });
try {
  await box.exec(["sh", "-c", "node server.js &"]);
  console.log("The server says:", (await box.exec(["node", "-e", CALL])).stdout.trim());

  const slow = await box.exec(["sleep", "60"], { timeoutSeconds: 1 });
  console.log("A slow command gave", slow.exit_code);

  await box.write("greeting.txt", "Hello\n");
  console.log("The same server now says:", (await box.exec(["node", "-e", CALL])).stdout.trim());
  process.stdout.write(await box.patch());
} finally {
  await box.close();
}
