// One of the daemon's settings as a field, and the calls that change them.
import { DECIMAL_MARK, _, editable } from "./language.js";
import { html } from "./parts.js";
import { call } from "./rpc.js";
import { RESET, SavedField } from "./saved_field.js";

/** @import { Fields, Reply } from "./rpc.js" */

const OWN_FILES = ["global_prefs_override.xml", "cc_config.xml", "gleaner.xml"];

/** @type {Record<string, string>} */
const UNITS = {
  seconds: _("s"),
  minutes: _("min"),
  hours: _("h"),
  days: _("days"),
  percent: "%",
  watts: "W",
  celsius: "°C",
  bytes: _("bytes"),
  megabytes: _("MB"),
  gigabytes: _("GB"),
  rate: _("bytes/s"),
};

const STOPS_GLEANER = _(
  "Gleaner will exit by itself, and cannot be started again from this page. Go on?",
);

/**
 * The switches that are hard to undo, or that lower a guard.
 * @type {Record<string, string>}
 */
export const QUESTIONS = {
  allow_virtualbox: _(
    "VirtualBox tasks cannot be confined, so they can read your account keys. Go on?",
  ),
  exit_after_finish: STOPS_GLEANER,
  exit_before_start: STOPS_GLEANER,
  exit_when_idle: STOPS_GLEANER,
  abort_jobs_on_exit: _("The work on all tasks will be lost whenever Gleaner exits. Go on?"),
  unsigned_apps_ok: _("Gleaner will run programs that no project has signed. Go on?"),
  allow_remote_gui_rpc: _("Any host that has the password will be able to control Gleaner. Go on?"),
};

/**
 * Stores several settings at once. Resolves to them as they now stand.
 * @param {Fields[]} wishes Each has a `name`, and a `value` or a list of `entry`.
 * @param {string} mark The decimal mark of the values.
 */
export async function saveSettings(wishes, mark = ".") {
  return (await call("set_settings", { decimal_mark: mark, setting: wishes })).all("setting");
}

/**
 * Whether the user has set it on this host, and not an account, a flag or nobody.
 * @param {Reply} setting
 */
export const isOwn = setting => OWN_FILES.includes(setting.text("source"));

/**
 * A setting's help is also the manual's text, so it has Markdown marks in it.
 * @param {Reply} setting
 */
export const helpOf = setting =>
  _(setting.text("help"))
    .replace(/\[(.*?)\]\(.*?\)/g, "$1")
    .replaceAll("\x60", "");

/** @param {number} hour Such as 14.5, which gives "14:30". */
export function timeOfDay(hour) {
  const minutes = Math.round(hour * 60);
  return [Math.floor(minutes / 60), minutes % 60]
    .map(part => String(part).padStart(2, "0"))
    .join(":");
}

/** @param {Reply} setting */
function valueOf(setting) {
  if (setting.text("unit") === "clock") {
    return timeOfDay(setting.number("value"));
  }
  return setting.text("type") === "real"
    ? editable(setting.number("value"))
    : setting.texts("value").join(", ");
}

/** @param {Reply} setting */
function originOf(setting) {
  const source = setting.text("source");
  if (source === "command line") {
    return _("fixed by Gleaner's command line");
  }
  if (source === "global_prefs.xml") {
    return _("from your account at a project");
  }
  if (source === "unknown to BOINC") {
    return _("the BOINC on this host has no such setting");
  }
  if (source === "account or default") {
    return _("from your account, or the default");
  }
  return isOwn(setting) ? _("set on this host") : _("default");
}

/**
 * What holds now that it is saved, and from when.
 * @param {Reply} setting
 */
function receiptOf(setting) {
  if (setting.text("source") === "command line") {
    return _("Saved, but Gleaner's command line overrides it");
  }
  return setting.flag("at_start")
    ? _("Saved. It applies when Gleaner is next started")
    : _("Saved, and in force now");
}

/**
 * @typedef {object} SettingProperties
 * @property {Reply} setting
 * @property {string} [label] In place of its help and its name.
 * @property {string} [hint]
 * @property {string} [zero] What 0 means. It is then shown as an empty field.
 * @property {Reply} [twin] A setting that would follow this one, and is to stay as it is.
 */

/** @param {SettingProperties} properties */
export function Setting({ setting, label, hint, zero, twin }) {
  const name = setting.text("name");
  const isFixed = ["command line", "unknown to BOINC"].includes(setting.text("source"));
  const choices = setting.text("choices");
  /** @param {string} text */
  function wishesFor(text) {
    if (text === RESET) {
      return [{ name, value: "" }];
    }
    const hasTwin = twin && twin.text("source") !== "unknown to BOINC";
    const kept = hasTwin ? [{ name: twin.text("name"), value: valueOf(twin) }] : [];
    return [{ name, value: zero && !text.trim() ? "0" : text }, ...kept];
  }
  /** @param {string} text */
  async function save(text) {
    const [saved] = await saveSettings(wishesFor(text), DECIMAL_MARK);
    return receiptOf(saved);
  }
  /** @param {string} text */
  function preview(text) {
    const isBuffer = name.startsWith("work_buf_") && text.trim();
    return isBuffer ? { decimal_mark: DECIMAL_MARK, setting: wishesFor(text) } : null;
  }
  const notes = label ? [hint, isFixed && originOf(setting)] : [name, originOf(setting)];
  return html`
    <${SavedField}
      id=${name}
      label=${label ?? helpOf(setting)}
      hint=${notes.filter(Boolean).join(" · ")}
      value=${zero && !setting.number("value") ? "" : valueOf(setting)}
      placeholder=${zero}
      unit=${UNITS[setting.text("unit")]}
      isSwitch=${setting.text("type") === "switch"}
      choices=${choices ? choices.split("|") : undefined}
      disabled=${isFixed}
      question=${QUESTIONS[name]}
      reset=${!label && isOwn(setting) ? _("Reset") : undefined}
      save=${save}
      preview=${preview}
    />
  `;
}
