// The view of the limits on single projects and apps, and of the GPUs that each may not use.
import { _ } from "../language.js";
import { Button, html, useLive } from "../parts.js";
import { call } from "../rpc.js";
import { SavedField } from "../saved_field.js";
import { saveSettings } from "../setting.js";

/** @import { Fields, Reply } from "../rpc.js" */

/**
 * @typedef {object} LimitProperties
 * @property {Fields} owner The project, and perhaps one of its apps.
 * @property {string} name Of the limit in set_app_limits.
 * @property {number} value It is 0 if there is no limit.
 * @property {string} label
 * @property {string} none What no limit means.
 */

/** @param {LimitProperties} properties */
function Limit({ owner, name, value, label, none }) {
  /** @param {string} text */
  async function save(text) {
    await call("set_app_limits", { ...owner, [name]: text });
    return _("Saved, and in force now");
  }
  return html`
    <${SavedField}
      id=${[name, ...Object.values(owner)].join("-")}
      label=${label}
      value=${value ? String(value) : ""}
      placeholder=${none}
      save=${save}
    />
  `;
}

/** @param {{ url: string, app: Reply }} properties */
function AppLimits({ url, app }) {
  const owner = { project_url: url, app: app.text("name") };
  const names = { app: app.text("title") };
  const usage = app.number("gpu_usage");
  return html`
    <${Limit}
      owner=${owner}
      name="max_concurrent"
      value=${app.number("max_concurrent")}
      none=${_("No limit")}
      label=${_("Tasks of {app} at once", names)}
    />
    ${app.flag("uses_gpu") &&
    html`
      <${Limit}
        owner=${owner}
        name="gpu_tasks"
        value=${usage && Math.floor(1 / usage + 1e-6)}
        none=${_("Automatic")}
        label=${_("Tasks of {app} on each GPU", names)}
      />
    `}
  `;
}

/** @param {Reply} entry */
const fieldsOf = entry =>
  Object.fromEntries(entry.children.map(child => [child.tagName, child.textContent]));

/** @param {Fields[]} rules */
async function saveExclusions(rules) {
  await saveSettings([{ name: "exclude_gpu", entry: rules }]);
  return _("Saved, and in force now");
}

/** @param {string} url */
const siteOf = url => url.replace(/^\w+:\/\//, "");

/** @param {{ url: string, groups: Reply }} properties */
function Gpus({ url, groups }) {
  const rules = groups.one("exclude_gpu").all("entry").map(fieldsOf);
  const own = rules.filter(rule => siteOf(rule.url) === siteOf(url));
  const gpus = groups.all("gpu").map(fieldsOf);
  /** @type {(rule: Fields, gpu: Fields) => boolean} */
  const bars = (rule, gpu) =>
    !rule.app && ["type", "device_num"].every(key => !rule[key] || rule[key] === gpu[key]);
  /**
   * A rule for several GPUs is replaced by one for each that stays barred.
   * @param {Fields} changed
   * @param {boolean} isAllowed
   */
  function allow(changed, isAllowed) {
    const touched = own.filter(rule => bars(rule, changed));
    const barred = gpus.filter(gpu =>
      gpu === changed ? !isAllowed : touched.some(rule => bars(rule, gpu)),
    );
    const fresh = barred.map(gpu => ({ url, type: gpu.type, device_num: gpu.device_num }));
    return saveExclusions([...rules.filter(rule => !touched.includes(rule)), ...fresh]);
  }
  /** @param {Record<string, string>} gpu */
  const row = gpu => html`
    <${SavedField}
      id=${`gpu-${url}-${gpu.type}-${gpu.device_num}`}
      isSwitch
      hint=${gpu.model}
      label=${_("It may use {gpu}", { gpu: `${gpu.type} ${gpu.device_num}` })}
      value=${own.some(rule => bars(rule, gpu)) ? "0" : "1"}
      save=${(/** @type {string} */ text) => allow(gpu, text === "1")}
    />
  `;
  /** @param {Record<string, string>} rule */
  function appRow(rule) {
    const gpu = [rule.type ?? "GPU", rule.device_num].join(" ").trim();
    return html`
      <li class="reason">
        <div>${_("{app} is kept off {gpu}", { app: rule.app, gpu })}</div>
        <${Button} work=${() => saveExclusions(rules.filter(other => other !== rule))}>
          ${_("Lift this limit")}
        <//>
      </li>
    `;
  }
  return [gpus.map(row), own.filter(rule => rule.app).map(appRow)];
}

/** @param {{ project: Reply, groups: Reply }} properties */
function Project({ project, groups }) {
  const url = project.text("master_url");
  return html`
    <section class="card">
      <h2>${project.text("name")}</h2>
      <ul class="plain">
        <${Limit}
          owner=${{ project_url: url }}
          name="max_concurrent"
          value=${project.number("max_concurrent")}
          none=${_("No limit")}
          label=${_("Tasks of this project at once")}
        />
        ${project.all("app").map(
          app => html`
            <${AppLimits} key=${app.text("name")} url=${url} app=${app} />
          `,
        )}
        <${Gpus} url=${url} groups=${groups} />
      </ul>
    </section>
  `;
}

export function Apps() {
  const data = useLive(() => Promise.all([call("get_app_limits"), call("get_setting_groups")]), 10);
  if (!data) {
    return null;
  }
  const projects = data[0].all("project");
  return projects.length
    ? projects.map(
        project => html`
          <${Project} key=${project.text("master_url")} project=${project} groups=${data[1]} />
        `,
      )
    : html`
        <p class="card">${_("Once a project is added, it and its apps can be limited here.")}</p>
      `;
}
