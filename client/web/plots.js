// The plots of credit, finished tasks and device time.
import { _, compact, date, day, decimal, duration, ngettext, shortDay } from "./language.js";
import { DeviceTime, Table, failure, html, projectTitle, useEffect, useLive, useRef } from "./parts.js";
import { call } from "./rpc.js";

const COLOURS = ["#3b7dd8", "#e8912d", "#2fa37a", "#9467c8", "#d877ad", "#4bb8d4", "#d9b930", "#8c6a4f"];
const DAY = 86400, DAYS = 14, HEIGHT = 220;
const STEPS = [1, 2, 7, 15, 30, 60, 90, 180, 365].map(days => days * DAY);

const ticks = format => (plot, values) => values.map(value => format(value));
const legend = format => (plot, value) => value == null ? "–" : format(value);

// Each line is { label, points: [times, values] }.
function Plot({ title, lines, empty }) {
  const box = useRef();
  useEffect(() => {
    if (!lines.length)
      return;
    const axis = { stroke: "#7d8790", grid: { stroke: "#7d879033", width: 1 }, ticks: { show: false } };
    const data = uPlot.join(lines.map(line => line.points)), times = data[0];
    const plot = new uPlot({
      width: box.current.clientWidth, height: HEIGHT,
      axes: [{ ...axis, space: 70, incrs: STEPS, values: ticks(shortDay) }, { ...axis, size: 64, values: ticks(compact) }],
      scales: { x: { range: [Math.min(times[0], times.at(-1) - 7 * DAY), times.at(-1)] },
                y: { range: (plot, least, most) => [0, most * 1.1 || 1] } },
      series: [{ label: _("Day"), value: legend(day) }, ...lines.map((line, i) =>
        ({ label: line.label, value: legend(decimal),
           stroke: line.colour ?? COLOURS[i % COLOURS.length], width: 2, spanGaps: true }))],
    }, data, box.current);
    const watcher = new ResizeObserver(([entry]) => plot.setSize({ width: entry.contentRect.width, height: HEIGHT }));
    watcher.observe(box.current);
    return () => { watcher.disconnect(); plot.destroy(); };
  }, [JSON.stringify(lines)]);
  return html`<section class="card"><h2>${title}</h2><div ref=${box} role="img" aria-label=${title} />
    ${!lines.length && html`<p class="soft">${empty}</p>`}</section>`;
}

function creditLines(statistics, projects, figure) {
  const titles = new Map(projects.all("project").map(project => [project.text("master_url"), projectTitle(project)]));
  return statistics.all("project_statistics").map(project => ({
    label: titles.get(project.text("master_url")),
    points: ["day", figure].map(name => project.all("daily_statistics").map(row => row.number(name))),
  })).filter(line => line.points[0].length);
}

const midnight = daysAgo => new Date(new Date().setDate(new Date().getDate() - daysAgo)).setHours(0, 0, 0, 0) / 1000;

const CALLED_OFF = [202, 203]; // exit statuses of tasks that the project or user aborted; not failures

function historyLines(tasks) {
  const days = Array.from({ length: DAYS }, (_, i) => midnight(DAYS - 1 - i));
  const counts = [days.map(() => 0), days.map(() => 0)];
  for (const task of tasks.filter(task => !CALLED_OFF.includes(task.number("exit_status")))) {
    const time = task.number("completed_time");
    counts[+(task.number("exit_status") !== 0)][Math.max(0, days.findLastIndex(start => start <= time))]++;
  }
  return tasks.length ? [{ label: _("Succeeded"), colour: "#2fa37a", points: [days, counts[0]] },
                         { label: _("Failed"), colour: "#d7263d", points: [days, counts[1]] }] : [];
}

export function Plots() {
  const data = useLive(() => Promise.all([call("get_overview"), call("get_statistics"),
    call("get_project_status"), call("get_history", { since: midnight(DAYS - 1) })]), 60);
  if (!data)
    return null;
  const [overview, statistics, projects] = data, tasks = data[3].all("old_result");
  const latest = tasks.slice(-20).reverse().map(task => [task.text("project_url") + task.text("result_name"),
    task.text("result_name"), task.text("project_name"), date(task.number("completed_time")),
    duration(task.number("elapsed_time")), failure(task) || _("Success")]);
  return html`<div class="columns">
      <${Plot} title=${_("This host's credit")} lines=${creditLines(statistics, projects, "host_total_credit")} empty=${_("No credit yet.")} />
      <${Plot} title=${_("Tasks a day")} lines=${historyLines(tasks)}
        empty=${ngettext("No task has finished in the last {count} day.", "No task has finished in the last {count} days.", DAYS)} />
    </div>
    <section class="card"><h2>${_("Device time")} <small>
      ${_("The last {time}", { time: duration(overview.number("elapsed")) })}</small></h2>
      ${overview.all("device").map(device => html`<h3>${device.text("name")}</h3>
        <${DeviceTime} device=${device} elapsed=${overview.number("elapsed")} />`)}</section>
    <section class="card"><h2>${_("Latest tasks")}</h2>
      <${Table} columns=${[_("Task"), _("Project"), _("Finished"), _("Run time"), _("Outcome")]} rows=${latest} empty=${_("None yet.")} /></section>`;
}
