// From --service and --compose to the services that are to run.
import { PortholeError } from "../../contract/errors.js";
import { HOST_NAME, type Plans, type ServicePlan, type ServiceSurroundings } from "./plan.js";

const MAX_SERVICES = 16;

/** These describe the command's image, and would break another. */
const NOT_SHARED = ["PATH", "HOME"];

interface ServiceChoice {
  /** Each is NAME=IMAGE. */
  service: readonly string[];
  compose?: string;
}

/** A --service takes the place of the Compose file's service of that name. */
export async function planServices({ service, compose }: ServiceChoice, around: ServiceSurroundings): Promise<Plans> {
  const named = service.map(parseService);
  const composed =
    compose === undefined ? undefined : await (await import("./compose.js")).readCompose(compose, around);
  const kept = composed?.services.filter(({ name }) => !named.some((one) => one.name === name)) ?? [];
  const all = [...kept, ...named];

  const names = all.map(({ name }) => name.toLowerCase());
  const twin = names.find((name, index) => names.indexOf(name) < index);
  if (twin) throw new PortholeError("usage", `Two services are named "${twin}".`, "Give each its own name.");
  if (all.length > MAX_SERVICES) {
    const message = `There are ${all.length} services, and at most ${MAX_SERVICES} can run.`;
    throw new PortholeError("usage", message, "Give a Compose file that has only those that the command needs.");
  }
  const shared = Object.fromEntries(Object.entries(around.env).filter(([name]) => !NOT_SHARED.includes(name)));
  const services = all.map((plan) => ({
    ...plan,
    env: { ...shared, ...plan.env },
    after: plan.after.filter((name) => all.some((other) => other.name === name)),
  }));
  return { services: inOrder(services), ignored: composed?.ignored ?? [] };
}

function parseService(text: string): ServicePlan {
  const [, name = "", image] = /^([^=]*)=(.+)$/s.exec(text) ?? [];
  if (image === undefined || !HOST_NAME.test(name)) {
    const fault = image === undefined ? "is not NAME=IMAGE" : "does not start with a name that a host can have";
    const remedy = "Write it like --service db=postgres:17. The command then finds the service at db.";
    throw new PortholeError("usage", `--service ${JSON.stringify(text)} ${fault}.`, remedy);
  }
  return { name, aliases: [], image, env: {}, ports: [], volumes: [], after: [] };
}

/** Each comes after those that it waits for. */
function inOrder(services: readonly ServicePlan[]): ServicePlan[] {
  const ordered: ServicePlan[] = [];
  while (ordered.length < services.length) {
    const waiting = services.filter((plan) => !ordered.includes(plan));
    const free = waiting.filter(({ after }) => !waiting.some(({ name }) => after.includes(name)));
    if (free.length === 0) {
      const message = `These services wait in a circle: ${waiting.map(({ name }) => name).join(", ")}.`;
      throw new PortholeError("usage", message, "Remove one of their depends_on.");
    }
    ordered.push(...free);
  }
  return ordered;
}
