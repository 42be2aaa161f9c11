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
const withYear = dates({ dateStyle: "medium", timeStyle: "short" });
const withoutYear = dates({ month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

/** @param {number} time Its year is left out if that is this one. */
export function date(time) {
  const isThisYear = new Date(time * 1000).getFullYear() === new Date().getFullYear();
  return isThisYear ? withoutYear(time) : withYear(time);
}

export const moment = dates({ dateStyle: "short", timeStyle: "medium" });
export const clock = dates({ timeStyle: "medium" });
export const day = dates({ dateStyle: "medium" });
export const month = dates({ month: "short" });
export const weekday = dates({ weekday: "long" });

/** As a field shows it, so that it can be typed back. */
export const editable = numbers({
  maximumSignificantDigits: 12,
  useGrouping: false,
  numberingSystem: "latn",
});
export const DECIMAL_MARK = editable(0.5).includes(",") ? "," : ".";

/** @param {number} bytes As in BOINC, a kilobyte is 1024 of them. */
export function size(bytes) {
  const units = ["byte", "kilobyte", "megabyte", "gigabyte", "terabyte"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  const format = numbers({ style: "unit", unit: units[power], maximumSignificantDigits: 3 });
  return format(bytes / 1024 ** power);
}

/**
 * The daemon's messages are clauses, which begin in lower case.
 * @param {string} text
 */
export const capitalised = text => text.charAt(0).toLocaleUpperCase(LOCALES) + text.slice(1);

/**
 * In its two largest units: "3 min 20 s".
 * @param {number} seconds
 */
export function duration(seconds) {
  const whole = Math.max(0, Math.round(seconds));
  const units = [
    { name: _("d"), length: 86400 },
    { name: _("h"), length: 3600 },
    { name: _("min"), length: 60 },
    { name: _("s"), length: 1 },
  ];
  const [large, small] = units.filter(unit => whole >= unit.length || unit.length === 1);
  const first = `${Math.floor(whole / large.length)} ${large.name}`;
  const rest = small ? Math.floor((whole % large.length) / small.length) : 0;
  return rest ? `${first} ${rest} ${small.name}` : first;
}
