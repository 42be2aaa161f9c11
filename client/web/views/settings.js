// The first screen of the settings. It asks what a volunteer wants, and offers a few presets.
import { _, count } from "../language.js";
import { Action, Button, Form, Search, announce, html, useLive, useState } from "../parts.js";
import { Period, readPeriod, wishesOf } from "../period.js";
import { linkTo } from "../route.js";
import { call } from "../rpc.js";
import { Setting, isOwn, saveSettings } from "../setting.js";
import { FoundSettings } from "./all_settings.js";

/** @import { Fields, Reply } from "../rpc.js" */
/** @typedef {{ settings: Record<string, Reply>, groups: Reply }} Known */

const MODE_ALWAYS = 1;

const BALANCED = {
  max_ncpus_pct: 50,
  niu_max_ncpus_pct: 100,
  cpu_usage_limit: 100,
  niu_cpu_usage_limit: 100,
  run_if_user_active: 1,
  run_gpu_if_user_active: 0,
  run_on_batteries: 0,
  suspend_cpu_usage: 25,
  niu_suspend_cpu_usage: 50,
  start_hour: 0,
  end_hour: 0,
  max_cpu_temperature: 0,
  max_gpu_temperature: 0,
  disk_max_used_gb: 100,
};

const PRESETS = [
  {
    title: _("Quiet and cool"),
    text: _("Half of the cores, only while you are away, at up to 70 °C and with 20 GB of disk."),
    values: {
      ...BALANCED,
      niu_max_ncpus_pct: 50,
      run_if_user_active: 0,
      max_cpu_temperature: 70,
      max_gpu_temperature: 70,
      disk_max_used_gb: 20,
    },
  },
  {
    title: _("Balanced"),
    text: _("Half of the cores while you work and all while you are away, with 100 GB of disk."),
    values: BALANCED,
  },
  {
    title: _("At night"),
    text: _("The same as Balanced, but only from 22:00 to 07:00."),
    values: { ...BALANCED, start_hour: 22, end_hour: 7 },
  },
  {
    title: _("All it can give"),
    text: _("Every core and GPU, all the time. For a computer that has little else to do."),
    values: {
      ...BALANCED,
      max_ncpus_pct: 100,
      run_gpu_if_user_active: 1,
      suspend_cpu_usage: 0,
      niu_suspend_cpu_usage: 0,
      disk_max_used_gb: 0,
    },
  },
];

/** @param {Known} properties */
function Presets({ settings }) {
  const [undo, setUndo] = useState(/** @type {Fields[]?} */ (null));
  /** @param {Record<string, number>} values */
  async function apply(values) {
    /** @param {string} name */
    const before = name => ({
      name,
      value: isOwn(settings[name]) ? settings[name].text("value") : "",
    });
    await saveSettings(wishesOf(values));
    setUndo(undo ?? Object.keys(values).map(before));
    return _("Saved, and in force now");
  }
  async function restore() {
    await saveSettings(undo ?? []);
    setUndo(null);
    return _("Your earlier settings are back");
  }
  /** @param {(typeof PRESETS)[0]} preset */
  function card({ title, text, values }) {
    const holds = Object.entries(values).every(
      ([name, value]) => settings[name].number("value") === value,
    );
    return html`
      <li aria-current=${holds}>
        <${Button} work=${() => apply(values)}>${title}<//>
        <small>
          ${holds &&
          html`
            <b>${`${_("In force.")} `}</b>
          `}${text}
        </small>
      </li>
    `;
  }
  return html`
    <section class="card stack">
      <h2>${_("Start from a preset")}</h2>
      <ul class="presets">
        ${PRESETS.map(card)}
      </ul>
      ${undo &&
      html`
        <p><${Button} work=${restore}>${_("Undo the preset")}<//></p>
      `}
    </section>
  `;
}

/** @param {{ title: string, children: Markup }} properties */
const Question = ({ title, children }) => html`
  <section class="card">
    <h2>${title}</h2>
    <ul class="plain">
      ${children}
    </ul>
  </section>
`;

/** @param {Known} properties */
function HowMuch({ settings, groups }) {
  const cpus = groups.number("cpus");
  /** @param {Reply} setting */
  function cores(setting) {
    const used = Math.max(1, Math.floor((cpus * (setting.number("value") || 100)) / 100 + 1e-6));
    return _("{some} of {all}", { some: count(used), all: count(cpus) });
  }
  const { max_ncpus_pct: inUse, niu_max_ncpus_pct: away } = settings;
  return html`
    <${Question} title=${_("How much of this computer?")}>
      <${Setting}
        setting=${inUse}
        twin=${away}
        zero="100"
        hint=${cores(inUse)}
        label=${_("Processor cores while you use it")}
      />
      <${Setting}
        setting=${away}
        zero="100"
        hint=${cores(away)}
        label=${_("Processor cores while you are away")}
      />
      <${Setting} setting=${settings.ram_max_used_busy_pct} label=${_("Memory while you use it")} />
      <${Setting}
        setting=${settings.ram_max_used_idle_pct}
        label=${_("Memory while you are away")}
      />
    <//>
  `;
}

/** @param {Known} properties */
function When({ settings, groups }) {
  const hours = {
    start: settings.start_hour.number("value"),
    end: settings.end_hour.number("value"),
  };
  const hasDays = groups.one("day_prefs").has("entry");
  /** @param {Fields} fields */
  async function saveHours(fields) {
    await saveSettings(wishesOf(readPeriod(fields, "hours")));
    announce("toast", { text: _("Saved, and in force now") });
  }
  const weekdays = hasDays
    ? _("Some weekdays have hours of their own")
    : _("Set other hours for some weekdays");
  return html`
    <${Question} title=${_("When?")}>
      <${Setting}
        setting=${settings.run_if_user_active}
        label=${_("Compute while you use the computer")}
      />
      ${groups.has("gpu") &&
      html`
        <${Setting}
          setting=${settings.run_gpu_if_user_active}
          label=${_("Use the GPUs while you use the computer")}
        />
      `}
      <${Setting} setting=${settings.run_on_batteries} label=${_("Compute on batteries")} />
      <li>
        <${Form} submit=${saveHours} button=${_("Save the hours")}>
          <${Period}
            key=${JSON.stringify(hours)}
            name="hours"
            label=${_("Hours for computing")}
            hours=${hours}
          />
          <a href=${linkTo("hours")}>${weekdays}</a>
        <//>
      </li>
    <//>
  `;
}

/** @param {Known} properties */
const HowWarm = ({ settings, groups }) => html`
  <${Question} title=${_("How warm?")}>
    <${Setting}
      setting=${settings.max_cpu_temperature}
      zero=${_("No limit")}
      label=${_("Keep the processor below")}
      hint=${_("Tasks rest as much as that takes, and the fans are quieter")}
    />
    ${groups.has("gpu") &&
    html`
      <${Setting}
        setting=${settings.max_gpu_temperature}
        zero=${_("No limit")}
        label=${_("Keep each GPU below")}
      />
    `}
  <//>
`;

/** @param {Known} properties */
const HowMuchDisk = ({ settings }) => html`
  <${Question} title=${_("How much disk?")}>
    <${Setting}
      setting=${settings.disk_max_used_gb}
      zero=${_("No limit")}
      label=${_("Disk space to use at most")}
    />
    <${Setting} setting=${settings.disk_min_free_gb} label=${_("Disk space to leave free")} />
  <//>
`;

/** @param {Known} properties */
const HowMuchStock = ({ settings }) => html`
  <${Question} title=${_("How much work in stock?")}>
    <${Setting}
      setting=${settings.work_buf_min_days}
      label=${_("Work to keep on hand")}
      hint=${_("This buffer lasts while a project or the network is down")}
    />
    <${Setting}
      setting=${settings.work_buf_additional_days}
      label=${_("Work to fetch beyond that minimum")}
      hint=${_("With more, projects are asked less often")}
    />
  <//>
`;

const Overridden = () => html`
  <p class="card buttons">
    <span>${_("Computing is set to Always, so the answers under When do not apply.")}</span>
    <${Action} operation="set_run_mode" fields=${{ auto: 1 }}>${_("Follow the settings")}<//>
  </p>
`;

/** @param {{ parameters: URLSearchParams }} properties */
export function Settings({ parameters }) {
  const data = useLive(
    () => Promise.all([call("get_settings"), call("get_setting_groups"), call("get_cc_status")]),
    10,
  );
  const text = parameters.get("text");
  const search = html`
    <section class="controls">
      <${Search} label=${_("Find a setting")} parameters=${parameters} />
    </section>
  `;
  if (!data) {
    return search;
  }
  const [reply, groups, status] = data;
  const all = reply.all("setting");
  const known = {
    settings: Object.fromEntries(all.map(each => [each.text("name"), each])),
    groups,
  };
  const questions = html`
    ${status.number("task_mode") === MODE_ALWAYS &&
    html`
      <${Overridden} />
    `}
    <${Presets} ...${known} />
    <div class="columns questions">
      <${HowMuch} ...${known} />
      <${When} ...${known} />
      <${HowWarm} ...${known} />
      <${HowMuchDisk} ...${known} />
    </div>
    <${HowMuchStock} ...${known} />
  `;
  return [
    search,
    text
      ? html`
          <${FoundSettings} settings=${all} hasGpu=${groups.has("gpu")} text=${text} />
        `
      : questions,
  ];
}
