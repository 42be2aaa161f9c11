// The view of the hours in which Gleaner may compute and use the network, by weekday.
import { _, weekday } from "../language.js";
import { Form, announce, html, useLive } from "../parts.js";
import { Period, readPeriod, wishesOf } from "../period.js";
import { call } from "../rpc.js";
import { saveSettings } from "../setting.js";

/** @import { Fields, Reply } from "../rpc.js" */

/** BOINC's numbers, in which 0 is Sunday. */
const WEEK = [1, 2, 3, 4, 5, 6, 0];

/** @param {number} day The first day of 2023 was a Sunday. */
const nameOf = day => weekday(new Date(2023, 0, 1 + day, 12).getTime() / 1000);

/**
 * @param {{ title: string, prefix: string, settings: Reply[], days: Reply[] }} properties
 *   The prefix is that of the settings' names.
 */
function Week({ title, prefix, settings, days }) {
  const [start, end] = [`${prefix}start_hour`, `${prefix}end_hour`];
  /** @param {string} name */
  const valueOf = name => settings.find(each => each.text("name") === name)?.number("value") ?? 0;
  const usual = { start: valueOf(start), end: valueOf(end) };
  /** @param {number} day */
  function row(day) {
    const own = days.find(each => each.number("day_of_week") === day && each.has(start));
    const hours = own ? { start: own.number(start), end: own.number(end) } : null;
    return html`
      <${Period}
        key=${`${day} ${JSON.stringify(hours)}`}
        name=${prefix + day}
        label=${nameOf(day)}
        hours=${hours}
        isOptional
      />
    `;
  }
  return html`
    <section class="card stack" role="group" aria-label=${title}>
      <h2>${title}</h2>
      <${Period}
        key=${JSON.stringify(usual)}
        name=${`${prefix}usual`}
        label=${_("Usually")}
        hours=${usual}
      />
      ${WEEK.map(row)}
    </section>
  `;
}

/** @param {Fields} fields */
async function save(fields) {
  const days = WEEK.map(day => ({
    day_of_week: day,
    ...readPeriod(fields, `${day}`),
    ...readPeriod(fields, `net_${day}`, "net_"),
  })).filter(day => Object.keys(day).length > 1);
  const usual = { ...readPeriod(fields, "usual"), ...readPeriod(fields, "net_usual", "net_") };
  await saveSettings([...wishesOf(usual), { name: "day_prefs", entry: days }]);
  const inForce = (await call("get_setting_groups")).one("day_prefs").all("entry");
  const partsKept = inForce.reduce((sum, day) => sum + day.children.length, 0);
  if (partsKept > days.reduce((sum, day) => sum + Object.keys(day).length, 0)) {
    throw new Error(
      _(
        "Saved, but your account at a project sets hours for some weekdays. To be rid of those, give these days hours of their own.",
      ),
    );
  }
  announce("toast", { text: _("Saved, and in force now") });
}

export function Hours() {
  const data = useLive(() => Promise.all([call("get_settings"), call("get_setting_groups")]), 30);
  if (!data) {
    return null;
  }
  const known = { settings: data[0].all("setting"), days: data[1].one("day_prefs").all("entry") };
  return html`
    <${Form} submit=${save} button=${_("Save the hours")}>
      <p class="soft">
        ${_(
          "The times are those of the host's clock. From 22:00 to 07:00 means that day's early morning and its late evening.",
        )}
      </p>
      <div class="columns">
        <${Week} title=${_("Hours for computing")} prefix="" ...${known} />
        <${Week} title=${_("Hours for the network")} prefix="net_" ...${known} />
      </div>
    <//>
  `;
}
