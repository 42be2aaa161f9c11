// The controls for the hours of a day in which something is allowed.
import { _ } from "./language.js";
import { Choice, html, useState } from "./parts.js";
import { timeOfDay } from "./setting.js";

/** @import { Fields } from "./rpc.js" */
/** @typedef {{ start: number, end: number }} Hours Equal hours mean all day, and 24 to 0 never. */

const NIGHT = { start: 22, end: 7 };
const KINDS = { always: _("All day"), between: _("Only between"), never: _("Not at all") };

/** @param {Hours?} hours */
function kindOf(hours) {
  if (!hours) {
    return "usual";
  }
  if (hours.start === 24 && hours.end === 0) {
    return "never";
  }
  return hours.start % 24 === hours.end % 24 ? "always" : "between";
}

/**
 * A part of a form, which readPeriod reads by the same name.
 * @param {{ name: string, label: string, hours: Hours?, isOptional?: boolean }} properties
 *   Optional hours are null if the day has none of its own.
 */
export function Period({ name, label, hours, isOptional }) {
  const [kind, setKind] = useState(kindOf(hours));
  const shown = hours && kindOf(hours) === "between" ? hours : NIGHT;
  const options = isOptional ? { usual: _("As on other days"), ...KINDS } : KINDS;
  /** @type {(part: "start" | "end", title: string) => Markup} */
  const time = (part, title) => html`
    <input
      type="time"
      required
      name=${`${name}_${part}`}
      aria-label=${`${label}: ${title}`}
      defaultValue=${timeOfDay(shown[part] % 24)}
    />
  `;
  return html`
    <div class="period">
      <${Choice} label=${label} options=${options} value=${kind} choose=${setKind} />
      <input type="hidden" name=${name} value=${kind} />
      ${kind === "between" &&
      html`
        <span class="buttons">${time("start", _("from"))}–${time("end", _("to"))}</span>
      `}
    </div>
  `;
}

/**
 * The settings that a Period stands for, which are none for a day that has no hours of its own.
 * @param {Fields} fields Of the form.
 * @param {string} name
 * @param {string} prefix "net_" for the hours of the network.
 * @returns {Fields}
 */
export function readPeriod(fields, name, prefix = "") {
  /** @type {Record<string, unknown[]>} */
  const pairs = {
    always: [0, 0],
    never: [24, 0],
    between: [fields[`${name}_start`], fields[`${name}_end`]],
  };
  const pair = pairs[String(fields[name])];
  return pair ? { [`${prefix}start_hour`]: pair[0], [`${prefix}end_hour`]: pair[1] } : {};
}

/**
 * Turns settings by name into the list that saveSettings takes.
 * @param {Fields} values
 */
export const wishesOf = values => Object.entries(values).map(([name, value]) => ({ name, value }));
