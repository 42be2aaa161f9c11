// The overview of devices, modes and queue.
import { _, count, decimal, duration } from "../language.js";
import { DeviceTime, Progress, Reason, Table, act, html, useLive } from "../parts.js";
import { call } from "../rpc.js";

/** @import { Reply } from "../rpc.js" */

const MODES = [
  ["always", _("Always")],
  ["auto", _("By preferences")],
  ["never", _("Suspended")],
];
const ACTIVITIES = [
  [_("Computing"), "task", "run"],
  [_("GPUs"), "gpu", "gpu"],
  [_("Network"), "network", "network"],
];

/** @param {{ status: Reply }} properties */
function Modes({ status }) {
  /**
   * @param {string} activity
   * @param {string} mode
   */
  const set = (activity, mode, seconds = 0) =>
    act(() => call(`set_${activity}_mode`, { [mode]: 1, duration: seconds }));
  const paused = status.number("task_mode_delay");
  return html`
    <section class="controls">
      ${ACTIVITIES.map(
        ([label, key, activity]) => html`
          <label>
            ${label}
            <select
              value=${MODES[status.number(`${key}_mode`) - 1][0]}
              onChange=${(/** @type {ControlEvent} */ event) =>
                set(activity, event.currentTarget.value)}
            >
              ${MODES.map(
                ([mode, text]) => html`
                  <option value=${mode}>${text}</option>
                `,
              )}
            </select>
          </label>
        `,
      )}
      <button onClick=${() => (paused > 0 ? set("run", "restore") : set("run", "never", 3600))}>
        ${paused > 0 ? _("Undo ({time} left)", { time: duration(paused) }) : _("Pause for an hour")}
      </button>
    </section>
  `;
}

/** @param {{ device: Reply, overview: Reply }} properties */
function Device({ device, overview }) {
  const name = device.text("name");
  const busy = device.number("busy");
  const elapsed = overview.number("elapsed");
  const tasks = device.all("task").map(task => [
    task.text("project") + task.text("name"),
    task.text("name"),
    task.text("project"),
    html`
      <${Progress} part=${task.number("fraction_done")} />
    `,
    duration(task.number("remaining_time")),
  ]);
  return html`
    <section class="card">
      <h2>
        ${name}
        <small>${device.text("model")}</small>
        <span class="badge">
          ${busy > 0
            ? _("{busy} of {all} busy", { busy: decimal(busy), all: device.text("instances") })
            : _("Idle")}
        </span>
      </h2>
      <${Table} columns=${[_("Task"), _("Project"), _("Progress"), _("Left")]} rows=${tasks} />
      <ul class="plain">
        ${overview
          .all("reason")
          .filter(reason => reason.text("subject") === name)
          .map(
            reason => html`
              <${Reason} reason=${reason} />
            `,
          )}
      </ul>
      <h3>${_("The last {time}", { time: duration(elapsed) })}</h3>
      <${DeviceTime} device=${device} elapsed=${elapsed} />
    </section>
  `;
}

export function Overview() {
  const data = useLive(() => Promise.all([call("get_overview"), call("get_cc_status")]));
  if (!data) {
    return null;
  }
  const [overview, status] = data;
  const alerts = overview.all("alert");
  const queue = overview
    .all("project")
    .map(project => [
      project.text("master_url"),
      project.text("name"),
      ...["running", "waiting", "downloading", "uploading", "to_report"].map(key =>
        count(project.number(key)),
      ),
      duration(project.number("remaining_time")),
    ]);
  return html`
    <${Modes} status=${status} />
    ${!queue.length &&
    html`
      <p class="card">
        ${_("Nothing to compute yet.")}
        <a href="#add">${_("Add a project")}</a>
      </p>
    `}
    ${alerts.length > 0 &&
    html`
      <section class="card">
        <h2>${_("Needs attention")}</h2>
        <ul class="plain">
          ${alerts.slice(0, 6).map(
            alert => html`
              <li>
                <b>${alert.text("project")}</b>
                ${alert.text("text")}
              </li>
            `,
          )}
        </ul>
      </section>
    `}
    ${overview.all("device").map(
      device => html`
        <${Device} device=${device} overview=${overview} />
      `,
    )}
    ${queue.length > 0 &&
    html`
      <section class="card">
        <h2>${_("Queue")}</h2>
        <${Table}
          rows=${queue}
          columns=${[
            _("Project"),
            _("Running"),
            _("Waiting"),
            _("Downloading"),
            _("Uploading"),
            _("To report"),
            _("Work left"),
          ]}
        />
      </section>
    `}
    <p class="soft">
      ${_("{program} on {host}", {
        program: overview.text("program"),
        host: overview.text("host_name"),
      })}
    </p>
  `;
}
