// The view of every preference and option. The daemon supplies the list.
import { _ } from "../language.js";
import { act, html, useLive, useState } from "../parts.js";
import { call } from "../rpc.js";

/** @import { Reply } from "../rpc.js" */

const USUAL = [
  "max_ncpus_pct",
  "cpu_usage_limit",
  "run_if_user_active",
  "run_gpu_if_user_active",
  "run_on_batteries",
  "suspend_cpu_usage",
  "start_hour",
  "end_hour",
  "work_buf_min_days",
  "work_buf_additional_days",
  "ram_max_used_idle_pct",
  "disk_max_used_gb",
  "max_bytes_sec_down",
  "max_bytes_sec_up",
];
const OWN_FILES = ["global_prefs_override.xml", "cc_config.xml", "gleaner.xml"];

/**
 * A setting's help is also the manual's text, so it has Markdown marks in it.
 * @param {Reply} setting
 */
const helpOf = setting =>
  _(setting.text("help"))
    .replace(/\[(.*?)\]\(.*?\)/g, "$1")
    .replaceAll("\x60", "");

/** @param {{ setting: Reply }} properties */
function Setting({ setting }) {
  const name = setting.text("name");
  const type = setting.text("type");
  const source = setting.text("source");
  const value =
    type === "real" ? String(setting.number("value")) : setting.texts("value").join(", ");
  /**
   * @param {string | number} text
   * @param {HTMLInputElement} [input]
   */
  const save = (text, input) =>
    act(
      () =>
        call("set_setting", { name, value: text }).finally(() => {
          if (input) {
            input.value = input.defaultValue;
          }
        }),
      _("{name} is saved", { name }),
    );
  return html`
    <li class="setting">
      <label for=${name}>
        ${helpOf(setting)}
        <small>${name} · ${_(source)}</small>
      </label>
      ${OWN_FILES.includes(source) &&
      html`
        <button aria-label=${_("Reset {name}", { name })} onClick=${() => save("")}>
          ${_("Reset")}
        </button>
      `}
      ${type === "switch"
        ? html`
            <input
              id=${name}
              type="checkbox"
              checked=${setting.flag("value")}
              onChange=${(/** @type {ControlEvent} */ event) => save(+event.currentTarget.checked)}
            />
          `
        : html`
            <input
              id=${name}
              ref=${(/** @type {HTMLInputElement?} */ input) =>
                input && input.defaultValue !== value && (input.value = input.defaultValue = value)}
              onChange=${(/** @type {ControlEvent} */ event) =>
                save(event.currentTarget.value, event.currentTarget)}
            />
          `}
    </li>
  `;
}

export function Settings() {
  const [text, setText] = useState("");
  const all = useLive(() => call("get_settings"), 10)
    ?.all("setting")
    .filter(
      setting =>
        !setting.flag("inert") &&
        `${setting.text("name")} ${helpOf(setting)}`.toLowerCase().includes(text.toLowerCase()),
    );
  /** @param {Reply[]} settings */
  const list = settings => html`
    <ul class="plain">
      ${settings.map(
        setting => html`
          <${Setting} key=${setting.text("name")} setting=${setting} />
        `,
      )}
    </ul>
  `;
  return html`
    <section class="controls">
      <label>
        ${_("Find a setting")}
        <input
          type="search"
          onInput=${(/** @type {ControlEvent} */ event) => setText(event.currentTarget.value)}
        />
      </label>
    </section>
    ${all &&
    (text
      ? html`
          <section class="card">${all.length ? list(all) : _("No setting matches.")}</section>
        `
      : html`
          <section class="card">
            ${list(USUAL.flatMap(name => all.filter(setting => setting.text("name") === name)))}
          </section>
          <details class="card">
            <summary>${_("All other settings")}</summary>
            ${list(all.filter(setting => !USUAL.includes(setting.text("name"))))}
          </details>
        `)}
  `;
}
