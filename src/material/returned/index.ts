// What comes back from a workspace. All of it is hostile until `receiveChanges` has accepted it.
export { writePatch } from "./patch.js";
export { receiveChanges } from "./receive.js";
export { patchedTree, type Refusal, type Returned } from "./returned.js";
export { checkOutFolder, type Saved, saveFiles } from "./save.js";
