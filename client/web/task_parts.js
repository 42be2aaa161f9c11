// What the lists of tasks and the page of one task share.
import { _, capitalised, ngettext } from "./language.js";
import { Button, html } from "./parts.js";
import { chosenHost, linkTo } from "./route.js";
import { call } from "./rpc.js";

/** @import { Fields, Reply } from "./rpc.js" */
/** @typedef {{ projectUrl: string, name: string }} TaskName */

const NAMES_A_REQUEST = 1000;
const OPERATIONS_OF_BOINC = ["suspend_result", "resume_result", "abort_result"];

/** @type {Record<string, string>} */
export const STAGES = {
  running: _("Running"),
  waiting: _("Waiting"),
  suspended: _("Suspended"),
  downloading: _("Downloading"),
  uploading: _("Uploading"),
  to_report: _("To report"),
};

/** @type {Record<string, string>} */
export const OUTCOMES = { success: _("Success"), failure: _("Failed"), aborted: _("Aborted") };

/** @param {{ project: string, name: string }} properties The project's URL or name will do. */
export const TaskLink = ({ project, name }) => html`
  <a href=${linkTo("task", { project, name })}>${name}</a>
`;

/**
 * One or two words for how a task stands.
 * @param {Reply} task
 */
export function stateOf(task) {
  const outcome = task.text("outcome");
  const stage = task.text("stage");
  if (outcome && (outcome !== "success" || !Object.hasOwn(STAGES, stage))) {
    return OUTCOMES[outcome];
  }
  if (task.flag("finishing")) {
    return _("Finishing");
  }
  return task.flag("suspended") ? STAGES.suspended : STAGES[stage];
}

/**
 * What the user has ordered for it, if that is not plain from its state.
 * @param {Reply} task
 */
export function ordersOf(task) {
  if (task.flag("suspends_at_checkpoint")) {
    return _("It will be suspended at its next checkpoint");
  }
  const isAhead = task.flag("runs_next") && task.text("stage") === "running";
  return isAhead ? _("It goes ahead of other tasks") : "";
}

/** @param {{ task: Reply, note?: string }} properties */
export function State({ task, note }) {
  const detail = task.text("cause") || ordersOf(task) || note;
  return html`
    <span class=${task.text("outcome") === "failure" ? "bad" : ""}>${stateOf(task)}</span>
    ${detail &&
    html`
      <small>${capitalised(detail)}</small>
    `}
  `;
}

/**
 * Applies an operation to tasks of any projects. Resolves to what the user is to be told.
 * @param {string} operation
 * @param {TaskName[]} tasks
 * @param {Fields} fields
 */
export async function orderTasks(operation, tasks, fields = {}) {
  let done = 0;
  let refusal;
  // BOINC takes one name at a time. Gleaner shows by its <count> that it takes more.
  let batch = chosenHost && OPERATIONS_OF_BOINC.includes(operation) ? 1 : NAMES_A_REQUEST;
  for (const url of new Set(tasks.map(task => task.projectUrl))) {
    const names = tasks.filter(task => task.projectUrl === url).map(task => task.name);
    while (names.length) {
      try {
        const reply = await call(operation, {
          ...fields,
          project_url: url,
          name: names.splice(0, batch),
        });
        done += reply.number("count") || 1;
        batch = reply.has("count") ? NAMES_A_REQUEST : 1;
      } catch (error) {
        refusal = error;
        // If the host no longer answers, this fails too, and no order is sent to it much later.
        await call("get_cc_status");
      }
    }
  }
  if (!done) {
    throw refusal;
  }
  if (done < tasks.length) {
    return _(
      "Done for {some} of {all} tasks. The others have ended, or it does not apply to them",
      { some: done, all: tasks.length },
    );
  }
  return done > 1 ? ngettext("Done for {count} task", "Done for {count} tasks", done) : "";
}

/** @type {Record<string, string>} */
const ORDERS = {
  suspend: _("Suspend"),
  suspend_at_checkpoint: _("Suspend at checkpoint"),
  resume: _("Resume"),
  run_next: _("Run next"),
  run_in_turn: _("Run in turn"),
  raise_time_limit: _("Double the time limit"),
  raise_disk_limit: _("Double the disk limit"),
  abort: _("Abort"),
};

/**
 * A button for one of the verbs of boinccmd --task.
 * @param {{ verb: string, tasks: TaskName[] }} properties
 */
export function Order({ verb, tasks }) {
  const only = tasks.length === 1 ? tasks[0].name : undefined;
  const question = only
    ? _("Abort {name}? Its work is lost.", { name: only })
    : ngettext(
        "Abort {count} task? Its work is lost.",
        "Abort {count} tasks? Their work is lost.",
        tasks.length,
      );
  return html`
    <${Button}
      work=${() => orderTasks(`${verb}_result`, tasks)}
      of=${only}
      question=${verb === "abort" ? question : undefined}
    >
      ${ORDERS[verb]}
    <//>
  `;
}
