import { plural, printable } from "../contract/text.js";
import { type IsolationReport, type ProbeResult, testIsolation } from "../isolation/index.js";
import { columns } from "../report/columns.js";
import { type Style, styleFor } from "../report/style.js";
import { interruptible } from "./interrupt.js";
import { type OptionFlags, optionsFrom } from "./options.js";
import { printJson } from "./outputs.js";

const LOOKS = { held: "green", failed: "red", accepted: "yellow", unproven: "red" } as const;

export async function isolationCommand(flags: OptionFlags & { json?: boolean }): Promise<number> {
  const options = await optionsFrom(flags);
  return interruptible(async (signal) => {
    console.error("Running a misbehaving worker in the sandbox. It aims only at canaries that this command makes.");
    const report = await testIsolation({
      ...options,
      signal,
      onEvent: (event) => event.type === "progress" && console.error(printable(event.message)),
    });
    if (flags.json) printJson(report);
    else console.log(render(report, styleFor(process.stdout, process.env)));
    return report.ok ? 0 : 1;
  });
}

function render(report: IsolationReport, style: Style): string {
  const { probes, refusal, warnings } = report;
  const [heading = "", ...rows] = columns([["", "Probe", "Expected", "Observed", "Control"], ...probes.map(cells)]);
  const table = probes.map(({ status }, index) => rows[index]?.replace(status, style(LOOKS[status], status)));
  const gaps = refusal ? ["Shell and command workers are refused here.", refusal.message, refusal.remedy] : warnings;
  const sections = [
    [style("bold", heading), ...table],
    hostSection(report),
    gaps.map(printable),
    [style(report.ok ? "green" : "red", verdictOf(report))],
  ];
  return sections.flatMap((lines) => (lines.length > 0 ? lines.join("\n") : [])).join("\n\n");
}

/** A guard can be missing where no probe shows it, and the last line must not then read as a pass. */
export function verdictOf({ probes, refusal, sandbox }: IsolationReport): string {
  const held = probes.filter(({ status }) => status === "held").length;
  const place = printable(sandbox);
  if (refusal && held === probes.length) return `Isolation is incomplete on ${place}, for the reason above.`;
  return `${held} of ${plural(probes.length, "promise")} held on ${place}${refusal ? ", and commands are refused" : ""}.`;
}

function cells({ status, probe, expected, observed, control }: ProbeResult): string[] {
  return [status, probe, expected, observed, `${control.probe}: ${control.succeeded ? "works" : control.observed}`];
}

function hostSection({ host_network }: IsolationReport): string[] {
  if (!host_network) return ["--network host was not probed: here it does not lead to this machine's canary."];
  const rows = host_network.map(({ open, probe, observed }) => [open ? "open" : "", probe, observed]);
  return ["With --network host, which a shell or command worker gets only by that flag:", ...columns(rows)];
}
