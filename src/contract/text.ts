import { stripVTControlCharacters } from "node:util";

/** Control characters, line separators, and the marks that reorder text on a screen. */
export const UNPRINTABLE: RegExp = /[\p{Cc}\u2028\u2029\u200e\u200f\u061c\u202a-\u202e\u2066-\u2069]/gu;

/** One line that shows as it reads. Text from inputs, models and workers goes through this on its way to a person. */
export function printable(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/[\t\r\n]/g, " ")
    .replace(UNPRINTABLE, "\ufffd");
}

export function clip(text: string, maxChars: number): string {
  return text.length > maxChars ? `${text.slice(0, maxChars - 1)}…` : text;
}

export function plural(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** 12,345. The first use of a locale loads its data, which a short run would notice. */
export function grouped(count: number): string {
  return String(count).replace(/(?<!\.\d*)\B(?=(?:\d{3})+\b)/g, ",");
}
