// Text, numbers and dates in the browser's language. The daemon's messages come translated.
import words from "./words.js";

const TEXTS = new Map(words.texts.map(([english, ...forms]) => [english, forms]));
const LOCALES = [...navigator.languages];
document.documentElement.lang = words.language.replace("_", "-");

// Replaces each {name} with its value. If a value is an element, the result is a list of children.
function fill(text, values) {
  const parts = text.split(/\{(\w+)\}/).map((part, i) => i % 2 ? values[part] : part);
  return parts.some(part => typeof part === "object") ? parts : parts.join("");
}

export const N_ = text => text; // marks text in a table; _() translates it where it is shown

export function _(text, values) {
  const translation = TEXTS.get(text)?.[0] ?? text;
  return values ? fill(translation, values) : translation;
}

export function ngettext(one, many, n, values = {}) {
  const translation = TEXTS.get(one)?.[n < 200 ? n : 100 + n % 100];
  return fill(translation ?? (n === 1 ? one : many), { count: count(n), ...values });
}

function numbers(options) {
  const format = new Intl.NumberFormat(LOCALES, options);
  return value => format.format(value);
}

function dates(options) {
  const format = new Intl.DateTimeFormat(LOCALES, options);
  return time => Math.abs(time) < 8e12 ? format.format(time * 1000) : "–";
}

export const count = numbers({ maximumFractionDigits: 0 });
export const decimal = numbers({ maximumFractionDigits: 2 });
export const compact = numbers({ notation: "compact", maximumFractionDigits: 2 });
export const percent = numbers({ style: "percent", minimumFractionDigits: 1 });
export const wholePercent = numbers({ style: "percent" });
export const date = dates({ dateStyle: "medium", timeStyle: "short" });
export const moment = dates({ dateStyle: "short", timeStyle: "medium" });
export const day = dates({ dateStyle: "medium" });
export const shortDay = dates({ month: "short", day: "numeric" });

export function duration(seconds) {
  const whole = Math.max(0, Math.round(seconds));
  const units = [[_("d"), 86400], [_("h"), 3600], [_("min"), 60], [_("s"), 1]];
  const first = units.findIndex(([, size]) => whole >= size || size === 1);
  const [[large, size], [small, step] = []] = units.slice(first);
  return `${Math.floor(whole / size)} ${large}${small ? ` ${Math.floor(whole % size / step)} ${small}` : ""}`;
}
