// Every preference and option, by topic. The daemon supplies the list.
import { _ } from "../language.js";
import { Search, html, useLive } from "../parts.js";
import { linkTo } from "../route.js";
import { call } from "../rpc.js";
import { Setting, helpOf } from "../setting.js";

/** @import { Reply } from "../rpc.js" */

/**
 * @typedef {object} Topic
 * @property {string} title
 * @property {string} words What people search for when they want it.
 * @property {RegExp} names A setting belongs to the first topic that matches its name.
 * @property {{ view: string, label: string }} [more] A view with its settings that have parts.
 */

/** @type {Topic[]} */
const TOPICS = [
  {
    title: _("Processor"),
    words: _("cores threads CPUs load throttle speed slow"),
    names: /^(niu_)?(max_ncpus_pct|cpu_usage_limit)$|^ncpus$|priority/,
  },
  {
    title: _("While you use the computer"),
    words: _("idle away busy games pause mouse keyboard"),
    names: /user_active|suspend_cpu_usage|idle_time|recent_input|^exclusive_|ignore_tty/,
  },
  {
    title: _("Hours and the price of power"),
    words: _(
      "night evening weekend weekday schedule time of day electricity tariff cheap day_prefs",
    ),
    names: /_hours?$|^quiet_|price/,
    more: { view: "hours", label: _("Set other hours for some weekdays") },
  },
  {
    title: _("Heat and batteries"),
    words: _("temperature warm hot cool fan noise loud power energy laptop"),
    names: /temperature|watts|batter/,
  },
  { title: _("Memory"), words: _("RAM swap"), names: /^ram_|memory/ },
  { title: _("Disk"), words: _("space storage drive SSD"), names: /^disk_m|^disk_interval/ },
  {
    title: _("Work in stock"),
    words: _("buffer cache queue store fetch report"),
    names: /^work_buf|^fetch_|^report_|^lookahead|tasks_reported|overdue/,
  },
  {
    title: _("Apps and GPUs"),
    words: _("graphics card video at once concurrent limit exclude_gpu app_config max_concurrent"),
    names: /gpus?$|^ignore_.*_dev|opencl|virtual|vbox|docker/,
    more: { view: "apps", label: _("Limit a project or an app, or keep it off a GPU") },
  },
  {
    title: _("Network"),
    words: _("internet bandwidth data download upload speed proxy SOCKS firewall"),
    names: /bytes_sec|xfers|daily_xfer|^http_(1_0|transfer)|force_auth/,
    more: { view: "proxy", label: _("Use a proxy") },
  },
  {
    title: _("What the log records"),
    words: _("log flags debug messages"),
    names:
      /_debug$|^(task|file_xfer|sched_ops|cpu_sched(_status)?|rr_simulation)$|_log_|_file_size$/,
  },
  { title: _("Other settings"), words: "", names: /./ },
];

const ONLY_FOR_GPUS = /^(run_gpu_if|max_gpu_|quiet_use_gpus|exclusive_gpu|prioritize_gpu)/;

/**
 * Whether a text has every word of a search, whatever their case and accents.
 * @param {string} text
 * @param {string} search
 */
function hasWords(text, search) {
  /** @param {string} words */
  const plain = words => words.toLowerCase().normalize("NFD").replace(/\p{M}/gu, "");
  return plain(search)
    .split(/\s+/)
    .every(word => plain(text).includes(word));
}

/** @param {{ topic: Topic, settings: Reply[] }} properties */
const Section = ({ topic: { title, more }, settings }) => html`
  <section class="card">
    <h2>${title}</h2>
    <ul class="plain">
      ${more &&
      html`
        <li><a href=${linkTo(more.view)}>${more.label}</a></li>
      `}
      ${settings.map(
        setting => html`
          <${Setting} key=${setting.text("name")} setting=${setting} />
        `,
      )}
    </ul>
  </section>
`;

/** @param {{ settings: Reply[], hasGpu: boolean, text: string }} properties */
export function FoundSettings({ settings, hasGpu, text }) {
  const useful = settings.filter(
    each => !each.flag("inert") && (hasGpu || text || !ONLY_FOR_GPUS.test(each.text("name"))),
  );
  const sections = TOPICS.flatMap(topic => {
    const about = `${topic.title} ${topic.words}`;
    const found = useful
      .filter(each => TOPICS.find(other => other.names.test(each.text("name"))) === topic)
      .filter(each => hasWords(`${about} ${each.text("name")} ${helpOf(each)}`, text));
    return found.length
      ? [
          html`
            <${Section} key=${topic.title} topic=${topic} settings=${found} />
          `,
        ]
      : [];
  });
  return sections.length
    ? sections
    : html`
        <p class="card">${_("No setting matches.")}</p>
      `;
}

/** @param {{ parameters: URLSearchParams }} properties */
export function AllSettings({ parameters }) {
  const data = useLive(() => Promise.all([call("get_settings"), call("get_setting_groups")]), 10);
  return html`
    <section class="controls">
      <${Search} label=${_("Find a setting")} parameters=${parameters} />
    </section>
    ${data &&
    html`
      <${FoundSettings}
        settings=${data[0].all("setting")}
        hasGpu=${data[1].has("gpu")}
        text=${parameters.get("text") ?? ""}
      />
    `}
  `;
}
