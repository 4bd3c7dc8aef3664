/** Whether a variable that is a switch, such as CI, is on. */
export function isOn(variable: string | undefined): boolean {
  return !["", "0", "false"].includes(variable?.toLowerCase() ?? "");
}
