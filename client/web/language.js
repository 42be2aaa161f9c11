// Text, numbers and dates in the browser's language. The daemon's messages come translated.
import words from "./words.js";

const TEXTS = new Map(words.texts.map(([english, ...forms]) => [english, forms]));
const LOCALES = [...navigator.languages];
document.documentElement.lang = words.language.replace("_", "-");

/** @typedef {Record<string, string | number>} Values */

/**
 * Replaces each {name} with its value.
 * @param {string} text
 * @param {Values} values
 */
function fill(text, values) {
  return text.replace(/\{(\w+)\}/g, (whole, name) => String(values[name]));
}

/**
 * Marks text in a table, which _() translates where it is shown.
 * @param {string} text
 */
export const N_ = text => text;

/**
 * @param {string} text
 * @param {Values} [values]
 */
export function _(text, values) {
  const translation = TEXTS.get(text)?.[0] ?? text;
  return values ? fill(translation, values) : translation;
}

/**
 * @param {string} one
 * @param {string} many
 * @param {number} n
 * @param {Values} values
 */
export function ngettext(one, many, n, values = {}) {
  const translation = TEXTS.get(one)?.[n < 200 ? n : 100 + (n % 100)];
  return fill(translation ?? (n === 1 ? one : many), { count: count(n), ...values });
}

/** @param {Intl.NumberFormatOptions} options */
function numbers(options) {
  const format = new Intl.NumberFormat(LOCALES, options);
  return (/** @type {number} */ value) => format.format(value);
}

/** @param {Intl.DateTimeFormatOptions} options */
function dates(options) {
  const format = new Intl.DateTimeFormat(LOCALES, options);
  return (/** @type {number} */ time) => (Math.abs(time) < 8e12 ? format.format(time * 1000) : "–");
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

/** @param {number} seconds */
export function duration(seconds) {
  const whole = Math.max(0, Math.round(seconds));
  /** @type {[string, number][]} */
  const units = [
    [_("d"), 86400],
    [_("h"), 3600],
    [_("min"), 60],
    [_("s"), 1],
  ];
  const first = units.findIndex(([, size]) => whole >= size || size === 1);
  const [[large, size], [small, step] = ["", 1]] = units.slice(first);
  return `${Math.floor(whole / size)} ${large}${small ? ` ${Math.floor((whole % size) / step)} ${small}` : ""}`;
}
