import { grouped, printable } from "../../contract/text.js";

/** HTML that porthole wrote. Any other value that is put in a page is text. */
export class Markup {
  constructor(readonly source: string) {}
}

export type Content = Markup | string | number | false | null | undefined | readonly Content[];

/** Escapes what is put in, for an element or a quoted attribute. A line break in the template stands for nothing. */
export function html(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(parts.map((part, index) => part.replace(/\n */g, "") + render(values[index])).join(""));
}

function render(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(render).join("");
  if (content === false || content === null || content === undefined) return "";
  return printable(String(content).replaceAll("\t", "    ")).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
}

export function badge(look: string, label: string = look): Markup {
  return html`<span class="badge ${look}">${label}</span>`;
}

export function sliceLink(sliceId: string): Markup {
  return html`<a href="#slice-${sliceId}">${sliceId}</a>`;
}

/** The first items, with the rest folded away. */
export function folded(items: readonly Markup[], shown: number): Markup {
  const rest = items.slice(shown);
  const more = html`<details class="more"><summary>${grouped(rest.length)} more</summary>${rest}</details>`;
  return html`${items.slice(0, shown)}${rest.length > 0 && more}`;
}

export function pairs(values: Record<string, unknown>): Markup {
  const rows = Object.entries(values)
    .filter(([, value]) => value !== undefined && value !== null)
    .map(([name, value]) => {
      const shown = value instanceof Markup || typeof value === "string" ? value : JSON.stringify(value);
      return html`<dt>${name}</dt><dd>${shown}</dd>`;
    });
  return html`<dl>${rows}</dl>`;
}

export function percent(part: number, whole: number): string {
  return `${((100 * part) / Math.max(whole, 1)).toFixed(2)}%`;
}
