// The page of one task, whether it is on hand or has been reported.
import { DECIMAL_MARK, _, capitalised, date, decimal, duration, size } from "../language.js";
import {
  Facts,
  Field,
  Form,
  Progress,
  Table,
  html,
  useEffect,
  useLive,
  useRef,
  useState,
} from "../parts.js";
import { ReasonText, Remedy } from "../reasons.js";
import { linkTo } from "../route.js";
import { call } from "../rpc.js";
import { Order, orderTasks, ordersOf, stateOf } from "../task_parts.js";

/** @import { Fields, Reply } from "../rpc.js" */

const EXIT_MEMORY_LIMIT = 198;

/** @type {Record<string, string>} */
const FILE_WORDS = {
  program: _("Program"),
  input: _("Input"),
  output: _("Output"),
  present: _("On this host"),
  downloading: _("Downloading"),
  uploading: _("Uploading"),
  uploaded: _("Uploaded"),
  to_come: _("Yet to be written"),
  absent: _("Absent"),
};

/** @param {Reply} task */
const idOf = task => ({ projectUrl: task.text("project_url"), name: task.text("name") });

/**
 * A figure of 0 is not known or does not apply, and gives no text.
 * @type {(task: Reply, name: string, format: (figure: number) => string) => string}
 */
const figure = (task, name, format) => (task.number(name) ? format(task.number(name)) : "");

/** @param {Reply} task */
function verbsFor(task) {
  const isRunning = task.text("stage") === "running";
  const isHeld = task.flag("suspended") || task.flag("suspends_at_checkpoint");
  const isFavoured = task.flag("runs_next");
  const offered = {
    suspend: !isHeld,
    resume: isHeld,
    suspend_at_checkpoint: isRunning && !isHeld,
    run_next: !isRunning && !isFavoured,
    run_in_turn: isFavoured,
    abort: true,
  };
  return Object.entries(offered).flatMap(([verb, isOffered]) => (isOffered ? [verb] : []));
}

/** @param {{ task: Reply }} properties */
function Failure({ task }) {
  const isOfMemory = task.number("exit_status") === EXIT_MEMORY_LIMIT;
  return html`
    <p class=${task.text("outcome") === "failure" ? "lead bad" : "lead"}>
      ${capitalised(task.text("cause"))}
    </p>
    ${task.text("message") &&
    html`
      <p class="soft">${_("In the report: {text}", { text: task.text("message") })}</p>
    `}
    ${isOfMemory &&
    html`
      <p><a href=${linkTo("all_settings", { text: "ram_max_used" })}>${_("See the setting")}</a></p>
    `}
  `;
}

/** @param {{ task: Reply }} properties */
function Standing({ task }) {
  const reason = task.one("reason");
  const isOpen = task.has("fraction_done");
  const orders = verbsFor(task).map(
    verb => html`
      <${Order} verb=${verb} tasks=${[idOf(task)]} />
    `,
  );
  return html`
    <section class="card stack">
      <h2>
        ${task.text("name")}
        <small>${task.text("project")}</small>
        <span class="badge">${stateOf(task)}</span>
      </h2>
      ${isOpen &&
      html`
        <div class="buttons">${orders}</div>
      `}
      ${isOpen &&
      html`
        <p><${Progress} part=${task.number("fraction_done")} /></p>
      `}
      ${task.has("cause") &&
      html`
        <${Failure} task=${task} />
      `}
      <p>${ordersOf(task)}</p>
      ${task.has("reason") &&
      html`
        <div class="reason">
          <div>
            <b>${`${_("Why it waits")}: `}</b>
            <${ReasonText} reason=${reason} />
          </div>
          <span class="buttons"><${Remedy} of=${reason} /></span>
        </div>
      `}
    </section>
  `;
}

/** @param {Reply} task */
function deviceOf(task) {
  if (!task.has("cpus")) {
    return task.text("resource");
  }
  const gpus = figure(task, "gpus", part => `${decimal(part)} ${task.text("resource")} + `);
  const cards = task.texts("device").join(", ");
  return `${gpus}${decimal(task.number("cpus"))} CPU${cards && ` (${cards})`}`;
}

/**
 * @param {Reply} task
 * @returns {[string, Markup][]}
 */
function factsOf(task) {
  const plan = task.text("plan_class");
  const version = figure(task, "version_num", number => (number / 100).toFixed(2));
  const app = [task.text("app_title") || task.text("app_name"), version, plan && `(${plan})`];
  const sinceCheckpoint = figure(task, "checkpoint_elapsed_time", elapsed =>
    _("{time} of run time ago", { time: duration(task.number("elapsed_time") - elapsed) }),
  );
  return [
    [_("App"), app.join(" ").trim()],
    [_("Device"), deviceOf(task)],
    [_("Run time"), figure(task, "elapsed_time", duration)],
    [_("CPU time"), figure(task, "cpu_time", duration)],
    [_("Time left"), figure(task, "remaining_time", duration)],
    [_("Last checkpoint"), task.has("fraction_done") && (sinceCheckpoint || _("None yet."))],
    [_("Memory now"), figure(task, "memory", size)],
    [_("Memory at most"), figure(task, "peak_memory", size)],
    [_("Memory that it asks for"), figure(task, "memory_bound", size)],
    [_("Disk at most"), figure(task, "peak_disk", size)],
    [_("Received"), figure(task, "received_time", date)],
    [_("Deadline"), figure(task, "report_deadline", date)],
    [_("Finished"), figure(task, "completed_time", date)],
    [_("Reported"), figure(task, "reported_time", date)],
    [_("Exit status"), figure(task, "exit_status", String)],
    [_("Slot"), task.text("slot")],
    [_("Process"), task.text("pid")],
  ];
}

/** @param {{ task: Reply, verb: string, label: string, limit: string, example: string }} properties */
function Limit({ task, verb, label, limit, example }) {
  const [raises, setRaises] = useState(0);
  /** @param {Fields} fields */
  async function raise(fields) {
    await orderTasks(`${verb}_result`, [idOf(task)], { ...fields, decimal_mark: DECIMAL_MARK });
    setRaises(raises + 1);
  }
  return (
    limit &&
    html`
      <section class="card">
        <h2>
          ${label}
          <span class="badge" aria-live="polite">${limit}</span>
        </h2>
        <${Form} submit=${raise} button=${_("Raise it")}>
          <${Field}
            key=${raises}
            name="limit"
            required=${false}
            autocomplete="off"
            label=${_("A new limit such as {example}, or none to double it", { example })}
          />
        <//>
      </section>
    `
  );
}

/** @param {{ files: Reply[] }} properties */
function Files({ files }) {
  const rows = files.map(file => [
    file.text("role") + file.text("name"),
    file.text("name"),
    FILE_WORDS[file.text("role")],
    figure(file, "nbytes", size) || "–",
    FILE_WORDS[file.text("state")],
  ]);
  return (
    files.length > 0 &&
    html`
      <section class="card">
        <h2>${_("Files")}</h2>
        <${Table} columns=${[_("File"), _("Kind"), _("Size"), _("State")]} rows=${rows} />
      </section>
    `
  );
}

/** @param {{ text: string }} properties */
function Stderr({ text }) {
  const box = useRef(/** @type {HTMLElement?} */ (null));
  useEffect(() => box.current?.scrollTo(0, box.current.scrollHeight), [Boolean(text)]);
  return (
    text &&
    html`
      <section class="card">
        <h2>${_("The end of what its app wrote to stderr")}</h2>
        <pre ref=${box} class="stderr" tabindex="0">${text}</pre>
      </section>
    `
  );
}

/** @param {{ project: string, name: string }} properties */
function OneTask({ project, name }) {
  const [isReported, setIsReported] = useState(false);
  const load = () => call("get_task_info", { project_url: project, name });
  const task = useLive(load, isReported ? 600 : 2, [isReported]);
  useEffect(() => setIsReported(task?.text("stage") === "reported"), [task]);
  return (
    task &&
    html`
      <${Standing} task=${task} />
      <${Stderr} text=${task.text("stderr")} />
      <section class="card"><${Facts} facts=${factsOf(task)} /></section>
      <div class="columns">
        <${Limit}
          task=${task}
          verb="raise_time_limit"
          label=${_("Time limit")}
          limit=${figure(task, "time_limit", duration)}
          example="36h"
        />
        <${Limit}
          task=${task}
          verb="raise_disk_limit"
          label=${_("Disk limit")}
          limit=${figure(task, "disk_limit", size)}
          example="5 GB"
        />
      </div>
      <${Files} files=${task.all("file")} />
    `
  );
}

/** @param {{ parameters: URLSearchParams }} properties */
export const Task = ({ parameters }) => html`
  <${OneTask}
    key=${String(parameters)}
    project=${parameters.get("project") ?? ""}
    name=${parameters.get("name") ?? ""}
  />
`;
