// One service's log, as each tool exports it.
import { timeAt } from "./samples.js";

export interface Event {
  iso: string;
  ms: number;
  level: "INFO" | "ERROR";
  message: string;
}

export const FAULT = "shipment 77 left without a label";
export const FAULT_SECOND = 41;
const ROUTINE = ["picked parcel", "weighed parcel", "printed label for parcel"];

/** Only its level says that the fault is one. */
export function eventsOf(faulty: boolean, count = 60): Event[] {
  return Array.from({ length: count }, (_, second) => {
    const isFault = faulty && second === FAULT_SECOND;
    const message = isFault ? FAULT : `${ROUTINE[second % 3]} ${500 + second}`;
    return { iso: timeAt(second), ms: Date.parse(timeAt(second)), level: isFault ? "ERROR" : "INFO", message };
  });
}

type Export = (events: Event[]) => string;

const json = JSON.stringify;
const pretty = (value: unknown) => `${json(value, null, 2)}\n`;
const each =
  (lineOf: (event: Event) => string, header = ""): Export =>
  (events) =>
    header + events.map((event) => `${lineOf(event)}\n`).join("");
const pick = <T>({ level }: Event, routine: T, fault: T) => (level === "INFO" ? routine : fault);
const lower = ({ level }: Event) => level.toLowerCase();
const nano = ({ iso }: Event) => iso.replace("Z", "000000Z");
const clock = ({ iso }: Event) => iso.slice(11, 19);
const american = (event: Event) => `1/31/2026 ${clock(event).slice(1)} AM`;
const text = ({ level, message }: Event) => `${level} ${message}`;
const pino = (event: Event) => json({ level: pick(event, 30, 50), time: event.ms, pid: 1, msg: event.message });
const logfmt = (event: Event) => `ts=${event.iso} level=${lower(event)} msg="${event.message}"`;
const glog = (event: Event) => `${event.level[0]}0131 ${clock(event)}.000000       1 depot.go:9] ${event.message}`;
const journal = (event: Event, MESSAGE: unknown, PRIORITY = "6") => ({
  __CURSOR: `s=9;i=${event.ms}`,
  __REALTIME_TIMESTAMP: `${event.ms}000`,
  PRIORITY,
  SYSLOG_IDENTIFIER: "depot",
  MESSAGE,
});
const journalFields = (event: Event) => Object.entries(journal(event, event.message, pick(event, "6", "3")));
const cloudWatch = (events: Event[]) => ({
  events: events.map((event) => ({ timestamp: event.ms, message: `${pino(event)}\n`, ingestionTime: event.ms + 9000 })),
  nextForwardToken: "f/1",
});
const loki = (streams: [labels: object, values: string[][]][]) => ({
  status: "success",
  data: { resultType: "streams", result: streams.map(([stream, values]) => ({ stream, values })), stats: {} },
});
const datadog = (event: Event) => ({
  id: "A",
  attributes: { status: lower(event), service: "depot", message: event.message, timestamp: event.iso, tags: ["a:b"] },
});
const elastic = (event: Event) => ({
  _index: "logs",
  _source: { "@timestamp": event.iso, log: { level: lower(event) }, message: event.message },
});
const otlp = (events: Event[]) => ({
  resourceLogs: [
    {
      resource: { attributes: [{ key: "service.name", value: { stringValue: "depot" } }] },
      scopeLogs: [
        {
          logRecords: events.map((event) => ({
            timeUnixNano: `${event.ms}000000`,
            severityNumber: pick(event, 9, 17),
            body: { stringValue: event.message },
          })),
        },
      ],
    },
  ],
});
const windowsXml = (event: Event) =>
  `<Event xmlns='urn:events'><System><Provider Name='Depot'/><EventID>7</EventID><Level>${pick(event, 4, 2)}</Level>` +
  `<TimeCreated SystemTime='${nano(event)}'/></System><RenderingInfo><Message>${event.message}</Message></RenderingInfo></Event>`;

/** In each of these the fault's message is on the line that is cited. */
export const EXPORTERS: Record<string, Export> = {
  "kubectl --prefix --timestamps": each((event) => `[pod/depot-6c8f7d9b5-q2w4x/app] ${nano(event)} ${pino(event)}`),
  "kubectl --timestamps around glog": each((event) => `${nano(event)} ${glog(event)}`),
  stern: each((event) => `depot-6c8f7d9b5-q2w4x app ${pino(event)}`),
  "stern with namespaces": each((event) => `prod depot-0 app ${nano(event)} ${glog(event)}`),
  "stern -o json": each((event) => json({ message: pino(event), podName: "depot-0", containerName: "app" })),
  "Compose in colour": each((event) => `\x1b[36mdepot_1   |\x1b[0m ${pino(event)}`),
  "docker service logs": each((event) => `depot.1.k3x9@node-a    | ${glog(event)}`),
  "Docker's file around JSON": each((event) => json({ log: `${pino(event)}\n`, stream: "stderr", time: nano(event) })),
  "a container runtime's file": each((event) => `${nano(event)} stderr F ${pino(event)}`),
  journalctl: each((event) => `Jan 31 ${clock(event)} node-a depot[81]: ${pino(event)}`, "-- Boot 9f --\n"),
  "journalctl -o short-iso": each((event) => `${event.iso.slice(0, 19)}+0000 node-a depot[81]: ${glog(event)}`),
  "journalctl -o json": each((event) => json(journal(event, pino(event)))),
  "journalctl -o json-pretty": each((event) =>
    json(journal(event, logfmt(event)), null, "\t").replaceAll('": ', '" : '),
  ),
  "journalctl -o export": each((event) =>
    journalFields(event)
      .map((pair) => `${pair.join("=")}\n`)
      .join(""),
  ),
  "journalctl -o export, with binary fields": each(
    (event) =>
      `__REALTIME_TIMESTAMP=${event.ms}000\nPRIORITY=6\nMESSAGE\n1\0\0\0\0\0\0\0\x1b[1m${text(event)}\x1b[0m\n`,
  ),
  "journalctl -o verbose": each((event) =>
    [
      `Sat 2026-01-31 ${clock(event)}.000000 UTC [s=9]`,
      ...journalFields(event)
        .slice(2)
        .map((pair) => `    ${pair.join("=")}`),
    ].join("\n"),
  ),
  "syslog with a priority": each((event) => `<14>1 ${event.iso} node-a depot 81 - - ${text(event)}`),
  "CloudWatch on one line": (events) => json(cloudWatch(events)),
  "CloudWatch, pretty": (events) => pretty(cloudWatch(events)),
  "CloudWatch Insights": (events) =>
    pretty({
      results: events.map((event) => [
        { field: "@timestamp", value: `2026-01-31 ${clock(event)}.000` },
        { field: "@message", value: text(event) },
      ]),
      status: "Complete",
    }),
  "CloudWatch as CSV": each((event) => `${event.ms},"${pino(event).replaceAll('"', '""')}"`, "timestamp,message\n"),
  "aws logs tail": each((event) => `${event.iso.replace("Z", "000+00:00")} ecs/depot/4f1c ${pino(event)}`),
  "Loki's API": (events) =>
    json(loki([[{ app: "depot" }, events.toReversed().map((event) => [`${event.ms}000000`, logfmt(event)])]])),
  "Loki with the level as a label": (events) =>
    json(loki(events.map((event) => [{ app: "depot", level: lower(event) }, [[`${event.ms}000000`, event.message]]]))),
  logcli: each((event) => `${event.iso} {app="depot", pod="depot-0"} ${pino(event)}`),
  "logcli -o jsonl": each((event) => json({ labels: { app: "depot" }, line: glog(event), timestamp: event.iso })),
  "Grafana's download": (events) =>
    pretty(events.map((event) => ({ line: pino(event), timestamp: `${event.ms}000000`, fields: {} }))),
  "Datadog's API": (events) => json({ data: events.map(datadog), meta: { status: "done" } }),
  "Datadog as CSV": each(
    (event) => `"${event.iso}","depot","${lower(event)}","${event.message}"`,
    "Date,Service,Status,Content\n",
  ),
  "gcloud logging read": (events) =>
    pretty(
      events.map((event) => ({
        jsonPayload: { level: lower(event), msg: event.message },
        severity: "INFO",
        timestamp: event.iso,
      })),
    ),
  "Cloud Logging of stderr": each((event) =>
    json({ textPayload: glog(event), severity: "ERROR", timestamp: event.iso }),
  ),
  "Azure's diagnostic records": (events) =>
    json({
      records: events.map((event) => ({
        time: event.iso,
        level: pick(event, "Informational", "Error"),
        resultDescription: event.message,
      })),
    }),
  "Azure Log Analytics": (events) =>
    json({
      tables: [
        {
          name: "PrimaryResult",
          columns: ["TimeGenerated", "SeverityLevel", "Message"].map((name) => ({ name, type: "string" })),
          rows: events.map((event) => [event.iso, pick(event, 1, 3), event.message]),
        },
      ],
    }),
  "Azure's portal as CSV": each(
    (event) => `"${american(event).replace(" ", ", ")}",${pick(event, 1, 3)},${event.message}`,
    '"timestamp [UTC]",severityLevel,message\n',
  ),
  "Splunk's export": each((event) =>
    json({ preview: false, result: { _raw: text(event), _time: event.iso.replace("Z", "+0000") } }),
  ),
  "Splunk's results": (events) =>
    json({ fields: [{ name: "_raw" }], results: events.map((event) => ({ _time: event.iso, _raw: pino(event) })) }),
  "Splunk as CSV": each((event) => `"${text(event)}","${event.iso}",node-a`, '"_raw","_time",host\n'),
  "Elasticsearch's hits": (events) =>
    json({ timed_out: false, _shards: { failed: 0 }, hits: { hits: events.map(elastic) } }),
  elasticdump: each((event) => json(elastic(event))),
  "Kibana as CSV": each(
    (event) => `"Jan 31, 2026 @ ${clock(event)}.000",${lower(event)},${event.message}`,
    '"@timestamp","log.level",message\n',
  ),
  "OTLP in batches": (events) => [0, 20, 40].map((from) => `${json(otlp(events.slice(from, from + 20)))}\n`).join(""),
  "OTLP, pretty": (events) => pretty(otlp(events)),
  "Serilog's compact JSON": each((event) =>
    json({ "@t": event.iso, "@m": event.message, "@l": pick(event, undefined, "Error") }),
  ),
  "Event Viewer in German": each(
    (event) =>
      `${pick(event, "Informationen", "Fehler")};31.01.2026 ${clock(event)};Depot;7;Keine;"${event.message}\r\n\r\nWeitere Angaben"\r`,
    "Ereignisse;;;\r\n\r\nEbene;Datum und Uhrzeit;Quelle;Ereignis-ID;Aufgabenkategorie\r\n",
  ),
  "PowerShell's Export-Csv": each(
    (event) => `"${event.message}","7","${pick(event, 4, 2)}","${american(event)}"`,
    '#TYPE System.Diagnostics.Eventing.Reader.EventLogRecord\n"Message","Id","Level","TimeCreated"\n',
  ),
  "PowerShell's ConvertTo-Json": (events) =>
    pretty(
      events.map((event) => ({ TimeCreated: `/Date(${event.ms})/`, Level: pick(event, 4, 2), Message: event.message })),
    ),
  "PowerShell's Format-List": each(
    (event) =>
      `TimeCreated      : ${american(event)}\nLevelDisplayName : ${pick(event, "Information", "Error")}\nMessage          : ${event.message}\n`,
    "\n\n",
  ),
  "PowerShell's Format-Table": each(
    (event) => `${american(event)}     7 ${pick(event, "Information", "Error      ")}      ${event.message}`,
    "TimeCreated             Id LevelDisplayName Message\n-----------             -- ---------------- -------\n",
  ),
  "wevtutil as text": each(
    (event) =>
      `Event[1]:\n  Date: ${event.iso}\n  Level: ${pick(event, "Information", "Error")}\n  Description: \n${event.message}\n`,
  ),
  "wevtutil as XML": (events) => events.map(windowsXml).join(""),
  "kubectl get events -o json": (events) =>
    pretty({
      apiVersion: "v1",
      items: events.map((event) => ({
        lastTimestamp: event.iso,
        message: event.message,
        type: pick(event, "Normal", "Warning"),
      })),
    }),
  "a serial console": (events) => events.map((event) => `${event.iso} ${text(event)}\r`).join(""),
};

const status = (event: Event) => pick(event, 200, 503);
const path = (event: Event) => pick(event, "/parcels", "/labels");

/** Here the fault is a request for /labels, and every answer has 502 bytes. */
export const ACCESS_LOGS: Record<string, Export> = {
  IIS: each(
    (event) => `2026-01-31 ${clock(event)} 192.0.2.1 GET ${path(event)} - 443 Mozilla/5.0 ${status(event)} 0 0 502`,
    "#Software: IIS\n#Fields: date time s-ip cs-method cs-uri-stem cs-uri-query s-port cs(User-Agent) sc-status sc-substatus sc-win32-status sc-bytes\n",
  ),
  CloudFront: each(
    (event) => ["2026-01-31", clock(event), 502, "GET", path(event), status(event)].join("\t"),
    "#Version: 1.0\n#Fields: date time sc-bytes cs-method cs-uri-stem sc-status\n",
  ),
  "an AWS load balancer": each(
    (event) =>
      `h2 ${event.iso} app/lb/1 192.0.2.4:5 ${pick(event, "192.0.2.9:80 0.001 0.002 0.000 200 200", "- -1 -1 -1 503 -")} 502 502 "GET ${path(event)} HTTP/2.0"`,
  ),
  "Google's load balancer": each((event) =>
    json({
      httpRequest: { requestUrl: path(event), status: status(event), responseSize: "502" },
      timestamp: event.iso,
    }),
  ),
  "Azure's gateway": each((event) =>
    json({ timeStamp: event.iso, properties: { requestUri: path(event), httpStatus: status(event), sentBytes: 502 } }),
  ),
  Traefik: each((event) =>
    json({ DownstreamStatus: status(event), RequestPath: path(event), level: "info", msg: "", time: event.iso }),
  ),
  HAProxy: each(
    (event) =>
      `Jan 31 ${clock(event)} lb haproxy[9]: 192.0.2.4:5 www depot/a 0/0/1/2/3 ${status(event)} 502 - - ---- "GET ${path(event)} HTTP/1.1"`,
  ),
  Envoy: each((event) => `[${event.iso}] "GET ${path(event)} HTTP/2" ${status(event)} - 0 502 3`),
  "requests as CSV": each(
    (event) => `${event.iso},${path(event)},${status(event)},502`,
    "time,path,elb_status_code,sent_bytes\n",
  ),
};
