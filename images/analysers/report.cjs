// What an analyser found, which files it shows that it read, and which lines it missed. As JSON, it is SARIF.
class Report {
  results = [];
  flagged = new Set();
  #name;
  #read = new Set();
  #troubles = new Map();
  #helpLinks = new Map();

  constructor(name) {
    this.#name = name;
  }

  /** The level "error" is kept for what should stop a change. `source` is the line that a value comes from. */
  found({ rule, level, message, file, line, source, help }) {
    this.flagged.add(file);
    this.#helpLinks.set(rule, help ?? undefined);
    const relatedLocations = source && source !== line ? locationsOf(file, source) : undefined;
    this.results.push({
      ruleId: rule,
      level,
      message: { text: message },
      locations: locationsOf(file, line),
      relatedLocations,
    });
  }

  /** The host takes a file that is never named here for unread. */
  read(file) {
    this.#read.add(file);
  }

  /** With no lines it is the whole file, and with no file anything. */
  missed(text, file, firstLine, lastLine = firstLine) {
    const trouble = { level: "error", message: { text }, locations: file && locationsOf(file, firstLine, lastLine) };
    this.#troubles.set(JSON.stringify(trouble), trouble);
  }

  toJSON() {
    const driver = { name: this.#name, rules: [...this.#helpLinks].map(([id, helpUri]) => ({ id, helpUri })) };
    const invocations = [{ executionSuccessful: true, toolExecutionNotifications: [...this.#troubles.values()] }];
    const properties = { "porthole/read": [...this.#read] };
    return { version: "2.1.0", runs: [{ tool: { driver }, invocations, results: this.results, properties }] };
  }
}

function locationsOf(file, startLine, endLine) {
  const uri = file.split("/").map(encodeURIComponent).join("/");
  return [{ physicalLocation: { artifactLocation: { uri }, region: startLine && { startLine, endLine } } }];
}

module.exports = { Report };
