// The plots of credit, finished tasks and device time.
import { _, compact, date, day, decimal, duration, ngettext, shortDay } from "../language.js";
import {
  DeviceTime,
  Table,
  failure,
  html,
  projectTitle,
  useEffect,
  useLive,
  useRef,
} from "../parts.js";
import { call } from "../rpc.js";

/** @import { Reply } from "../rpc.js" */

/** @typedef {{ label: string, colour?: string, points: [number[], number[]] }} Line */

const COLOURS = [
  "#3b7dd8",
  "#e8912d",
  "#2fa37a",
  "#9467c8",
  "#d877ad",
  "#4bb8d4",
  "#d9b930",
  "#8c6a4f",
];
const DAY = 86400;
const DAYS = 14;
const HEIGHT = 220;
const STEPS = [1, 2, 7, 15, 30, 60, 90, 180, 365].map(days => days * DAY);

/** @type {(format: (value: number) => string) => (plot: Plot, values: number[]) => string[]} */
const ticks = format => (plot, values) => values.map(value => format(value));
/** @type {(format: (value: number) => string) => (plot: Plot, value: number?) => string} */
const legend = format => (plot, value) => (value === null ? "–" : format(value));

/** @param {{ title: string, lines: Line[], empty: string }} properties */
function Chart({ title, lines, empty }) {
  const box = useRef(/** @type {HTMLElement?} */ (null));
  useEffect(() => {
    if (!lines.length || !box.current) {
      return;
    }
    const axis = {
      stroke: "#7d8790",
      grid: { stroke: "#7d879033", width: 1 },
      ticks: { show: false },
    };
    const data = uPlot.join(lines.map(line => line.points));
    const times = data[0];
    const last = times[times.length - 1];
    const plot = new uPlot(
      {
        width: box.current.clientWidth,
        height: HEIGHT,
        axes: [
          { ...axis, space: 70, incrs: STEPS, values: ticks(shortDay) },
          { ...axis, size: 64, values: ticks(compact) },
        ],
        scales: {
          x: { range: [Math.min(times[0], last - 7 * DAY), last] },
          y: { range: (self, least, most) => [0, most * 1.1 || 1] },
        },
        series: [
          { label: _("Day"), value: legend(day) },
          ...lines.map((line, i) => ({
            label: line.label,
            value: legend(decimal),
            stroke: line.colour ?? COLOURS[i % COLOURS.length],
            width: 2,
            spanGaps: true,
          })),
        ],
      },
      data,
      box.current,
    );
    const watcher = new ResizeObserver(([entry]) =>
      plot.setSize({ width: entry.contentRect.width, height: HEIGHT }),
    );
    watcher.observe(box.current);
    return () => {
      watcher.disconnect();
      plot.destroy();
    };
  }, [JSON.stringify(lines)]);
  return html`
    <section class="card">
      <h2>${title}</h2>
      <div ref=${box} role="img" aria-label=${title} />
      ${!lines.length &&
      html`
        <p class="soft">${empty}</p>
      `}
    </section>
  `;
}

/**
 * @param {Reply} statistics
 * @param {Reply} projects
 * @param {string} figure
 */
function creditLines(statistics, projects, figure) {
  const titles = new Map(
    projects.all("project").map(project => [project.text("master_url"), projectTitle(project)]),
  );
  return statistics
    .all("project_statistics")
    .map(project => ({
      label: titles.get(project.text("master_url")) ?? "",
      points: /** @type {Line["points"]} */ (
        ["day", figure].map(name => project.all("daily_statistics").map(row => row.number(name)))
      ),
    }))
    .filter(line => line.points[0].length);
}

/** @param {number} daysAgo */
const midnight = daysAgo =>
  new Date(new Date().setDate(new Date().getDate() - daysAgo)).setHours(0, 0, 0, 0) / 1000;

const CALLED_OFF = [202, 203]; // exit statuses of tasks that the project or user aborted; not failures

/**
 * @param {Reply[]} tasks
 * @returns {Line[]}
 */
function historyLines(tasks) {
  const days = Array.from({ length: DAYS }, (nothing, i) => midnight(DAYS - 1 - i));
  const counts = [days.map(() => 0), days.map(() => 0)];
  for (const task of tasks.filter(each => !CALLED_OFF.includes(each.number("exit_status")))) {
    const time = task.number("completed_time");
    counts[+(task.number("exit_status") !== 0)][
      Math.max(
        0,
        days.findLastIndex(start => start <= time),
      )
    ]++;
  }
  return tasks.length
    ? [
        { label: _("Succeeded"), colour: "#2fa37a", points: [days, counts[0]] },
        { label: _("Failed"), colour: "#d7263d", points: [days, counts[1]] },
      ]
    : [];
}

export function Plots() {
  const data = useLive(
    () =>
      Promise.all([
        call("get_overview"),
        call("get_statistics"),
        call("get_project_status"),
        call("get_history", { since: midnight(DAYS - 1) }),
      ]),
    60,
  );
  if (!data) {
    return null;
  }
  const [overview, statistics, projects] = data;
  const tasks = data[3].all("old_result");
  const latest = tasks
    .slice(-20)
    .reverse()
    .map(task => [
      task.text("project_url") + task.text("result_name"),
      task.text("result_name"),
      task.text("project_name"),
      date(task.number("completed_time")),
      duration(task.number("elapsed_time")),
      failure(task) || _("Success"),
    ]);
  return html`
    <div class="columns">
      <${Chart}
        title=${_("This host's credit")}
        lines=${creditLines(statistics, projects, "host_total_credit")}
        empty=${_("No credit yet.")}
      />
      <${Chart}
        title=${_("Tasks a day")}
        lines=${historyLines(tasks)}
        empty=${ngettext(
          "No task has finished in the last {count} day.",
          "No task has finished in the last {count} days.",
          DAYS,
        )}
      />
    </div>
    <section class="card">
      <h2>
        ${_("Device time")}
        <small>${_("The last {time}", { time: duration(overview.number("elapsed")) })}</small>
      </h2>
      ${overview.all("device").map(
        device => html`
          <h3>${device.text("name")}</h3>
          <${DeviceTime} device=${device} elapsed=${overview.number("elapsed")} />
        `,
      )}
    </section>
    <section class="card">
      <h2>${_("Latest tasks")}</h2>
      <${Table}
        columns=${[_("Task"), _("Project"), _("Finished"), _("Run time"), _("Outcome")]}
        rows=${latest}
        empty=${_("None yet.")}
      />
    </section>
  `;
}
