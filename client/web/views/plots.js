// The plots of credit, finished tasks and device time.
import { Chart, midnight } from "../chart.js";
import { _, duration, ngettext } from "../language.js";
import { DeviceTime, Table, html, projectTitle, useLive } from "../parts.js";
import { linkTo } from "../route.js";
import { call } from "../rpc.js";
import { FINISHED_COLUMNS, finishedRow } from "./finished.js";

/** @import { Line } from "../chart.js" */
/** @import { Reply } from "../rpc.js" */

const DAYS = 14;
const LATEST = 20;

/**
 * BOINC names a day of credit by its midnight in UTC. This gives the same date's local midnight.
 * @param {number} time
 */
function sameDateHere(time) {
  const date = new Date(time * 1000);
  return new Date(date.getUTCFullYear(), date.getUTCMonth(), date.getUTCDate()).getTime() / 1000;
}

/**
 * @param {Reply} statistics
 * @param {Reply[]} projects
 * @returns {Line[]}
 */
function creditLines(statistics, projects) {
  return projects.flatMap(project => {
    const own = statistics
      .all("project_statistics")
      .find(each => each.text("master_url") === project.text("master_url"));
    const days = own?.all("daily_statistics") ?? [];
    const times = days.map(each => sameDateHere(each.number("day")));
    const credits = days.map(each => each.number("host_total_credit"));
    return days.length ? [{ label: projectTitle(project), points: [times, credits] }] : [];
  });
}

/**
 * @param {Reply[]} days
 * @returns {Line[]}
 */
function taskLines(days) {
  const times = days.map(each => each.number("start"));
  /** @type {(label: string, colour: string, outcome: string) => Line} */
  const line = (label, colour, outcome) => ({
    label,
    colour,
    points: [times, days.map(each => each.number(outcome))],
  });
  const hasAny = days.some(each => each.number("success") || each.number("failure"));
  return hasAny
    ? [line(_("Succeeded"), "#2fa37a", "success"), line(_("Failed"), "#d7263d", "failure")]
    : [];
}

function load() {
  const starts = Array.from({ length: DAYS }, (none, i) =>
    midnight(Date.now() / 1000, i + 1 - DAYS),
  );
  return Promise.all([
    call("get_overview"),
    call("get_statistics"),
    call("get_project_status"),
    call("find_history", { since: starts[0], period_start: starts, limit: LATEST }),
  ]);
}

/** @param {{ overview: Reply }} properties */
function DeviceTimes({ overview }) {
  const elapsed = overview.number("elapsed");
  /** @param {Reply} device */
  const part = device => html`
    <h3>${device.text("name")}</h3>
    <${DeviceTime} device=${device} elapsed=${elapsed} />
  `;
  return html`
    <section class="card">
      <h2>
        ${_("Device time")}
        <small>${_("The last {time}", { time: duration(elapsed) })}</small>
      </h2>
      ${overview.all("device").map(part)}
    </section>
  `;
}

export function Plots() {
  const data = useLive(load, 60);
  if (!data) {
    return null;
  }
  const [overview, statistics, projects, history] = data;
  const noTasks = ngettext(
    "No task has finished in the last {count} day.",
    "No task has finished in the last {count} days.",
    DAYS,
  );
  return html`
    <div class="columns">
      <${Chart}
        title=${_("This host's credit")}
        lines=${creditLines(statistics, projects.all("project"))}
        empty=${_("No credit yet.")}
      />
      <${Chart}
        title=${_("Tasks a day")}
        lines=${taskLines(history.all("period"))}
        empty=${history.has("period") ? noTasks : _("BOINC does not count them.")}
      />
    </div>
    ${overview.has("elapsed") &&
    html`
      <${DeviceTimes} overview=${overview} />
    `}
    <section class="card">
      <h2>
        ${_("Latest tasks")}
        <small><a href=${linkTo("finished")}>${_("All")}</a></small>
      </h2>
      <${Table}
        columns=${FINISHED_COLUMNS}
        rows=${history.all("found").map(finishedRow)}
        empty=${_("None yet.")}
      />
    </section>
  `;
}
