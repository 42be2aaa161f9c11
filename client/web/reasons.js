// Shows why something waits, with a button for the remedy. The daemon gives each remedy as the
// arguments of boinccmd, so the two cannot disagree.
import { _, date, ngettext } from "./language.js";
import { Action, Button, Linked, html } from "./parts.js";
import { updateProject } from "./contact.js";
import { linkTo } from "./route.js";
import { QUESTIONS } from "./setting.js";

/** @import { Fields, Reply } from "./rpc.js" */
/** @typedef {(words: string[], projectUrl: string) => Markup} RemedyMaker */

/** @type {Record<string, string>} */
const LABELS = {
  "set_run_mode auto": _("Resume computing"),
  "set_run_mode always": _("Compute whatever the settings say"),
  "set_gpu_mode auto": _("Resume the GPUs"),
  "set_gpu_mode always": _("Use the GPUs whatever the settings say"),
  "set_network_mode auto": _("Resume the network"),
  "set_network_mode always": _("Use the network whatever the settings say"),
  project_resume: _("Resume the project"),
  project_allowmorework: _("Allow new tasks"),
  project_dont_detach_when_done: _("Keep the project, and allow new tasks"),
  run_on_batteries: _("Compute on batteries too"),
  run_if_user_active: _("Compute while the computer is in use"),
  run_gpu_if_user_active: _("Use the GPUs while the computer is in use"),
  quiet_use_gpus: _("Use the GPUs in the quiet hours"),
  allow_virtualbox: _("Allow VirtualBox tasks"),
  dont_use_vbox: _("Allow VirtualBox tasks"),
  dont_use_docker: _("Allow container tasks"),
  start_delay: _("Start with no delay"),
};

/** @type {(operation: string, fields: Fields, label?: string, question?: string) => Markup} */
const action = (operation, fields, label, question) =>
  label &&
  html`
    <${Action} operation=${operation} fields=${fields} question=${question}>${label}<//>
  `;

/** @type {(address: string, label: string) => Markup} */
const link = (address, label) => html`
  <a class="button" href=${address}>${label}</a>
`;

/** @type {(operation: string) => RemedyMaker} */
const modeRemedy =
  operation =>
  ([mode]) =>
    action(operation, { [mode]: 1 }, LABELS[`${operation} ${mode}`]);

/** @type {RemedyMaker} */
function settingRemedy([assignment]) {
  const [name, value] = assignment.split("=");
  const address = linkTo("all_settings", { text: name });
  if (name.startsWith("work_buf_")) {
    return link(address, _("Keep more work in stock"));
  }
  return [
    action(
      "set_setting",
      { name, value, decimal_mark: "." },
      LABELS[name] ?? _("Lift this limit"),
      QUESTIONS[name],
    ),
    html`
      <a href=${address}>${_("See the setting")}</a>
    `,
  ];
}

/** @type {RemedyMaker} */
function projectRemedy([, verb], projectUrl) {
  return verb === "update"
    ? html`
        <${Button} work=${() => updateProject(projectUrl)}>${_("Contact it now")}<//>
      `
    : action(`project_${verb}`, { project_url: projectUrl }, LABELS[`project_${verb}`]);
}

/** @type {RemedyMaker} */
const attachRemedy = (words, url) =>
  link(linkTo("add", { url }), url ? _("Log in to it again") : _("Add a project"));

/** @type {RemedyMaker} */
const webSiteRemedy = (words, url) => html`
  <a class="button" href=${`${url}prefs.php?subset=project`} target="_blank" rel="noreferrer">
    ${_("Open its preferences")}
  </a>
`;

/** @type {RemedyMaker} */
const limitsRemedy = () => link(linkTo("apps"), _("Change the limits"));

/**
 * By boinccmd's command, or by the setting that no command changes.
 * @type {Record<string, RemedyMaker>}
 */
const REMEDIES = {
  "--set": settingRemedy,
  "--set_run_mode": modeRemedy("set_run_mode"),
  "--set_gpu_mode": modeRemedy("set_gpu_mode"),
  "--set_network_mode": modeRemedy("set_network_mode"),
  "--project": projectRemedy,
  "--task": ([, name], url) =>
    action("resume_result", { project_url: url, name }, _("Resume the task")),
  "--file_transfer": ([, filename], url) =>
    action("retry_file_transfer", { project_url: url, filename }, _("Try again now")),
  "--network_available": () => action("network_available", {}, _("Try again now")),
  "--gpu": ([name, verb]) => action("set_gpu", { name, verb }, _("Resume this GPU")),
  "--project_attach": attachRemedy,
  "--set_app_config": limitsRemedy,
  app_config: limitsRemedy,
  exclude_gpu: () => link(linkTo("apps"), _("Choose the GPUs that it may use")),
  project_preferences: webSiteRemedy,
};

/**
 * Undoes the quoting for a POSIX shell, of which the daemon uses only '...' and \'.
 * @param {string} command
 */
function wordsOf(command) {
  const words = command.match(/(?:'[^']*'|\\'|[^\s'])+/g) ?? [];
  return words.map(word => word.replace(/'([^']*)'|\\(')/g, "$1$2"));
}

/**
 * The controls that would end a reason or an alert, if any would.
 * @param {{ of: Reply }} properties
 */
export function Remedy({ of }) {
  const command = of.text("command");
  const [option, ...words] = wordsOf(command);
  const controls = REMEDIES[of.text("setting") || option]?.(words, of.text("project_url"));
  return (
    controls ||
    (command &&
      html`
        <code>${`boinccmd ${command}`}</code>
      `)
  );
}

/**
 * When a failure was, and when it will be tried again.
 * @param {number} time
 * @param {number} nextTry
 */
export function failureTimes(time, nextTry) {
  const next = nextTry > 0 && _("next try {date}", { date: date(nextTry) });
  return [time > 0 && date(time), next].filter(Boolean).join(" · ");
}

/**
 * The reason's text, with its times.
 * @param {{ reason: Reply }} properties
 */
export function ReasonText({ reason }) {
  const until = reason.number("until");
  const failed = reason.number("failure_time");
  const ending = until > 0 && !failed ? `, ${_("until {date}", { date: date(until) })}` : "";
  return html`
    <${Linked} text=${reason.text("text") + ending} />
    ${failed > 0 &&
    html`
      <small>${failureTimes(failed, until)}</small>
    `}
  `;
}

/** @param {{ reason: Reply, isUnderSubject?: boolean }} properties */
export function Reason({ reason, isUnderSubject }) {
  const tasks = reason.texts("task");
  const work =
    tasks.length > 1 ? ngettext("{count} task", "{count} tasks", tasks.length) : tasks[0];
  const about = [!isUnderSubject && reason.text("subject"), reason.text("project"), work].filter(
    Boolean,
  );
  return html`
    <li class="reason">
      <div>
        <b>${about.length > 0 && `${about.join(", ")}: `}</b>
        <${ReasonText} reason=${reason} />
      </div>
      <span class="buttons"><${Remedy} of=${reason} /></span>
    </li>
  `;
}
