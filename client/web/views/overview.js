// The overview: the modes, what needs attention, each device, and the queue.
import { updateProject } from "../contact.js";
import { _, capitalised, count, decimal, duration, ngettext } from "../language.js";
import {
  Action,
  Button,
  Choice,
  DeviceTime,
  Linked,
  Progress,
  Table,
  act,
  html,
  sorted,
  useLive,
  useState,
} from "../parts.js";
import { Reason, Remedy, failureTimes } from "../reasons.js";
import { linkTo } from "../route.js";
import { call } from "../rpc.js";
import { TaskLink } from "../task_parts.js";

/** @import { Reply } from "../rpc.js" */

const ALERTS_SHOWN = 6;
const PAUSE_SECONDS = 3600;
const UNSORTED = { sort: "", descending: 0 };

/** In the order of their numbers, from 1. */
const MODES = { always: _("Always"), auto: _("By preferences"), never: _("Suspended") };

/** @type {(status: Reply, name: string) => string} */
const modeIn = (status, name) => Object.keys(MODES)[status.number(name) - 1];

/** @param {{ status: Reply, hasGpu: boolean }} properties */
function Modes({ status, hasGpu }) {
  /** @type {(label: string, name: string, operation: string) => Markup} */
  const choice = (label, name, operation) => html`
    <${Choice}
      label=${label}
      options=${MODES}
      value=${modeIn(status, name)}
      choose=${(/** @type {string} */ mode) => act(() => call(operation, { [mode]: 1 }))}
    />
  `;
  return html`
    <section class="controls">
      ${choice(_("Computing"), "task_mode", "set_run_mode")}
      ${hasGpu && choice(_("GPUs"), "gpu_mode", "set_gpu_mode")}
      ${choice(_("Network"), "network_mode", "set_network_mode")}
      <${Action} operation="set_run_mode" fields=${{ never: 1, duration: PAUSE_SECONDS }}>
        ${_("Pause for an hour")}
      <//>
    </section>
  `;
}

/**
 * Says that the user has held computing up for now, and offers to end that.
 * @param {{ status: Reply, overview: Reply }} properties
 */
function Interruption({ status, overview }) {
  /** @type {(text: string, mode: string, label: string) => Markup} */
  const card = (text, mode, label) => html`
    <section class="card buttons">
      <span>${text}</span>
      <${Action} operation="set_run_mode" fields=${{ [mode]: 1 }}>${label}<//>
    </section>
  `;
  const time = duration(status.number("task_mode_delay"));
  if (status.number("task_mode_delay") > 0) {
    return modeIn(status, "task_mode") === "never"
      ? card(_("Computing is paused for another {time}.", { time }), "restore", _("Resume now"))
      : card(_("This mode holds for another {time}.", { time }), "restore", _("End it now"));
  }
  const mode = modeIn(status, "task_mode_perm") === "always" ? "always" : "auto";
  return (
    overview.flag("finishing") &&
    card(_("Gleaner was told to finish, and starts no more tasks."), mode, _("Start tasks again"))
  );
}

/** @param {{ alert: Reply }} properties */
function Alert({ alert }) {
  const project = alert.text("project");
  const url = !alert.has("command") && alert.text("project_url");
  const task = alert.text("task");
  return html`
    <li class="reason">
      <div>
        ${project &&
        html`
          <b>${`${project}: `}</b>
        `}
        <${Linked} text=${capitalised(alert.text("text"))} />
        <small>${failureTimes(alert.number("time"), alert.number("next_try"))}</small>
      </div>
      <span class="buttons">
        <${Remedy} of=${alert} />
        ${url &&
        html`
          <${Button} work=${() => updateProject(url)} of=${project}>${_("Try again now")}<//>
        `}
        ${task &&
        html`
          <a href=${linkTo("task", { project, name: task })}>${_("See the task")}</a>
        `}
      </span>
    </li>
  `;
}

/** @param {{ alerts: Reply[] }} properties The most pressing come first. */
function Attention({ alerts }) {
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll ? alerts : alerts.slice(0, ALERTS_SHOWN);
  const rest = alerts.length - shown.length;
  return (
    alerts.length > 0 &&
    html`
      <section class="card">
        <h2>${_("Needs attention")}</h2>
        <ul class="plain">
          ${shown.map(
            alert => html`
              <${Alert} alert=${alert} />
            `,
          )}
        </ul>
        ${rest > 0 &&
        html`
          <button onClick=${() => setShowsAll(true)}>
            ${ngettext("and {count} more", "and {count} more", rest)}
          </button>
        `}
      </section>
    `
  );
}

/** @type {(record: Reply, name: string) => string | number} */
const keyOf = (record, name) =>
  name === "name" || name === "project" ? record.text(name) : record.number(name);

const TASK_COLUMNS = [
  { label: _("Task"), sort: "name" },
  { label: _("Project"), sort: "project" },
  { label: _("Progress"), sort: "fraction_done" },
  { label: _("Left"), sort: "remaining_time", isFigure: true },
];

/** @param {Reply} task */
function taskRow(task) {
  const project = task.text("project");
  const name = task.text("name");
  return [
    project + name,
    html`
      <${TaskLink} project=${project} name=${name} />
    `,
    project,
    html`
      <${Progress} part=${task.number("fraction_done")} />
    `,
    duration(task.number("remaining_time")),
  ];
}

/** @param {{ device: Reply, overview: Reply }} properties */
function Device({ device, overview }) {
  const [order, setOrder] = useState(UNSORTED);
  const name = device.text("name");
  const busy = device.number("busy");
  const elapsed = overview.number("elapsed");
  const load = _("{busy} of {all} busy", { busy: decimal(busy), all: device.text("instances") });
  const reasons = overview.all("reason").filter(reason => reason.text("subject") === name);
  const lacksWork = reasons.length > 0 && reasons.every(reason => reason.flag("lacks_work"));
  const rows = sorted(device.all("task"), order, keyOf).map(taskRow);
  return html`
    <section class="card">
      <h2>
        ${name}
        <small>${device.text("model")}</small>
        <span class="badge">${busy > 0 ? load : _("Idle")}</span>
      </h2>
      <${Table} columns=${TASK_COLUMNS} rows=${rows} order=${order} reorder=${setOrder} />
      <ul class="plain">
        ${reasons.map(
          reason => html`
            <${Reason} reason=${reason} isUnderSubject />
          `,
        )}
      </ul>
      ${lacksWork &&
      html`
        <p><a href=${linkTo("add")}>${_("Add another project to keep it busy")}</a></p>
      `}
      ${device.has("time") &&
      html`
        <h3>${_("The last {time}", { time: duration(elapsed) })}</h3>
        <${DeviceTime} device=${device} elapsed=${elapsed} />
      `}
    </section>
  `;
}

const STAGE_COLUMNS = [
  { label: _("Running"), sort: "running" },
  { label: _("Waiting"), sort: "waiting" },
  { label: _("Downloading"), sort: "downloading" },
  { label: _("Uploading"), sort: "uploading" },
  { label: _("To report"), sort: "to_report" },
];

/** @param {{ projects: Reply[] }} properties */
function Queue({ projects }) {
  const [order, setOrder] = useState(UNSORTED);
  const columns = [
    { label: _("Project"), sort: "name" },
    ...STAGE_COLUMNS,
    { label: _("Work left"), sort: "remaining_time" },
  ];
  const rows = sorted(projects, order, keyOf).map(project => [
    project.text("master_url"),
    project.text("name"),
    ...STAGE_COLUMNS.map(column => count(project.number(column.sort))),
    duration(project.number("remaining_time")),
  ]);
  return html`
    <section class="card">
      <h2>${_("Queue")}</h2>
      <${Table} columns=${columns} rows=${rows} order=${order} reorder=${setOrder} />
    </section>
  `;
}

const Welcome = () => html`
  <p class="card buttons">
    <span>${_("Nothing to compute yet.")}</span>
    <a class="button primary" href=${linkTo("add")}>${_("Add a project")}</a>
  </p>
`;

export function Overview() {
  const data = useLive(() => Promise.all([call("get_overview"), call("get_cc_status")]));
  if (!data) {
    return null;
  }
  const [overview, status] = data;
  const devices = overview.all("device");
  const projects = overview.all("project");
  const hasGpu = devices.some(device => device.text("name") !== "CPU" && !device.flag("non_gpu"));
  const names = { program: overview.text("program"), host: overview.text("host_name") };
  return html`
    <${Modes} status=${status} hasGpu=${hasGpu} />
    <${Interruption} status=${status} overview=${overview} />
    ${!projects.length &&
    html`
      <${Welcome} />
    `}
    <${Attention} alerts=${overview.all("alert")} />
    ${devices.map(
      device => html`
        <${Device} key=${device.text("name")} device=${device} overview=${overview} />
      `,
    )}
    ${projects.length > 0 &&
    html`
      <${Queue} projects=${projects} />
    `}
    <p class="soft">${_("{program} on {host}", names)}</p>
  `;
}
