// The user's model, for the programs of a sealed container.
import { messageOf, PortholeError } from "../contract/errors.js";
import type { Completion, Conversation, Refusal } from "../models/serve/conversation.js";
import type { Asking } from "../models/serve/metered-model.js";
import type { Sandbox } from "./sandbox.js";
import type { RunScope } from "./scope.js";

/** The model that serves for `wanted`. It throws if there is none, or it would send its input to a cloud. */
export async function usableModel(scope: RunScope, wanted: string): Promise<string> {
  const endpoints = await scope.endpoints();
  const model = endpoints.choose(wanted);
  endpoints.digest(model);
  return model;
}

/** A call that the run's record and its --max-tokens both count. */
export async function askModel(
  scope: RunScope,
  attempt_id: string,
  conversation: Conversation,
  asking: Omit<Asking, "onCall">,
): Promise<Completion | Refusal> {
  return (await scope.meteredModel()).complete(conversation, {
    ...asking,
    onCall: (call) => scope.emit({ type: "model-call", source: "host", role: "worker", attempt_id, ...call }),
  });
}

/** No server is looked for before the first call, since a program may make none. */
export async function serveModel(box: Sandbox, wanted: string): Promise<void> {
  const { scope, plan } = box;
  if (plan.network !== "none") {
    const message = "--network host leaves a command unsealed, so porthole cannot stand between it and the model.";
    throw new PortholeError("usage", message, "Leave --network out.");
  }
  const { clientVariables, MODEL_PORT, modelEndpoint } = await import("../models/serve/endpoint.js");
  const complete = async (
    conversation: Conversation,
    asking: Omit<Asking, "onCall">,
  ): Promise<Completion | Refusal> => {
    try {
      const [model, signal] = [await usableModel(scope, wanted), AbortSignal.any([asking.signal, box.over])];
      return await askModel(scope, plan.id, conversation, { ...asking, model, signal });
    } catch (error) {
      scope.warn(
        `A call to the model failed. ${messageOf(error)} ${error instanceof PortholeError ? error.remedy : ""}`,
      );
      return { refused: "model-failed", message: "There is no model to call. porthole's warnings say why." };
    }
  };
  await box.listen(
    MODEL_PORT,
    modelEndpoint(complete, wanted, (message) => scope.warn(message)),
  );
  box.setEnv(clientVariables(wanted));
}
