// Actions on many hosts at once. The daemon starts one on all of them and answers at once; the list
// of hosts then says how it went on each, so no host is waited for.
import { DECIMAL_MARK, _, ngettext } from "../language.js";
import { act, html, messageOf, useEffect, useState } from "../parts.js";
import { callHere, encode } from "../rpc.js";
import { QUESTIONS, helpOf } from "../setting.js";

/** @import { Fields, Reply } from "../rpc.js" */
/** @import { Host } from "./hosts.js" */

/** @typedef {[operation: string, fields: Fields]} Request */

/**
 * @typedef {object} Round One action on the chosen hosts.
 * @property {string} label
 * @property {Map<string, number>} numbers By address, the number under which its outcome comes.
 * @property {string} [here] The error on the host that serves the page, or "" if there was none.
 */

/** @param {Host} host */
export const titleOf = host => host.address || _("This host");

const HOUR = 3600;
const MODE_ALWAYS = 1;
const FAILURES_NAMED = 5;

/** @type {[string, (host: Host) => Request][]} */
const ACTIONS = [
  [_("Pause for an hour"), () => ["set_run_mode", { never: 1, duration: HOUR }]],
  [_("Pause"), () => ["set_run_mode", { never: 1, duration: 0 }]],
  [_("Resume"), host => ["set_run_mode", { [modeToResume(host)]: 1, duration: 0 }]],
  [_("Update projects"), () => ["update_projects", {}]],
];

/**
 * A host that was paused for a time goes back to its own mode, which may be "always". The mode is
 * named, since "restore" would not call off --finish.
 * @param {Host} host
 */
function modeToResume({ status }) {
  return status.number("task_mode_perm") === MODE_ALWAYS ? "always" : "auto";
}

/**
 * @param {string} label
 * @param {Host[]} hosts
 * @param {(host: Host) => Request} requestFor
 */
async function startRound(label, hosts, requestFor) {
  /** @type {Round} */
  const round = { label, numbers: new Map() };
  const others = hosts.filter(host => host.address);
  const requests = others.map(host => encode(...requestFor(host)));
  for (const request of new Set(requests)) {
    const addresses = others.filter((host, i) => requests[i] === request).map(host => host.address);
    const reply = await callHere("act_on_hosts", { address: addresses, request });
    addresses.forEach(address => round.numbers.set(address, reply.number("number")));
  }
  const own = hosts.find(host => !host.address);
  if (own) {
    round.here = await callHere(...requestFor(own)).then(() => "", messageOf);
  }
  return round;
}

/** @param {string} trouble */
const ended = trouble =>
  trouble ? { state: "bad", text: trouble } : { state: "good", text: _("done") };

/**
 * How an action went on a host, or null if it was not asked of that host or another has followed.
 * @param {Round} round
 * @param {Host} host
 */
export function outcomeOf(round, host) {
  if (!host.address) {
    return round.here === undefined ? null : ended(round.here);
  }
  const number = round.numbers.get(host.address);
  const action = host.entry.one("action");
  if (!number || action.number("number") > number) {
    return null;
  }
  return action.number("number") === number && action.flag("done")
    ? ended(action.text("trouble"))
    : { state: "soft", text: _("no answer yet") };
}

/**
 * @param {Round} round
 * @param {Host[]} hosts
 */
function summaryOf(round, hosts) {
  const [good, bad, waiting] = ["good", "bad", "soft"].map(state =>
    hosts.filter(host => outcomeOf(round, host)?.state === state),
  );
  /** @param {Host[]} some */
  const named = some =>
    some.length > FAILURES_NAMED
      ? ngettext("{count} host", "{count} hosts", some.length)
      : some.map(titleOf).join(", ");
  const parts = [
    ngettext("done on {count} host", "done on {count} hosts", good.length),
    bad.length && _("failed on {hosts}", { hosts: named(bad) }),
    waiting.length && _("no answer yet from {hosts}", { hosts: named(waiting) }),
  ];
  return `${round.label}: ${parts.filter(Boolean).join("; ")}`;
}

/** @param {{ start: (label: string, requestFor: () => Request) => void, disabled: boolean }} properties */
function SettingForm({ start, disabled }) {
  const [settings, setSettings] = useState(/** @type {Reply[]} */ ([]));
  useEffect(() => {
    callHere("get_settings").then(
      reply => setSettings(reply.all("setting").filter(setting => !setting.flag("inert"))),
      () => setSettings([]),
    );
  }, []);
  /** @param {Event & { currentTarget: HTMLFormElement }} event */
  function onSubmit(event) {
    event.preventDefault();
    const fields = Object.fromEntries(new FormData(event.currentTarget));
    const name = String(fields.name).trim().toLowerCase();
    const turnsOff = ["", "0"].includes(String(fields.value).trim());
    if (turnsOff || !Object.hasOwn(QUESTIONS, name) || confirm(QUESTIONS[name])) {
      start(name, () => ["set_setting", { ...fields, decimal_mark: DECIMAL_MARK }]);
    }
  }
  return html`
    <form class="controls" onSubmit=${onSubmit}>
      <label>
        ${_("Setting")}
        <input name="name" list="setting-names" required autocapitalize="none" autocomplete="off" />
      </label>
      <datalist id="setting-names">
        ${settings.map(
          setting => html`
            <option value=${setting.text("name")}>${helpOf(setting)}</option>
          `,
        )}
      </datalist>
      <label>
        ${_("Value")}
        <input name="value" size="10" placeholder=${_("default")} autocapitalize="none" />
      </label>
      <button disabled=${disabled}>${_("Set")}</button>
    </form>
  `;
}

/**
 * Its child is the box that chooses all hosts.
 * @param {object} properties
 * @param {Host[]} properties.hosts
 * @param {Host[]} properties.chosen
 * @param {Round?} properties.round
 * @param {(round: Round) => void} properties.setRound
 * @param {Markup} properties.children
 */
export function HostActions({ hosts, chosen, round, setRound, children }) {
  /**
   * @param {string} label
   * @param {(host: Host) => Request} requestFor
   */
  const start = (label, requestFor) =>
    act(async () => setRound(await startRound(label, chosen, requestFor)));
  return html`
    <div class="controls">
      <label class="named">
        ${children} ${ngettext("On {count} host:", "On {count} hosts:", chosen.length)}
      </label>
      ${ACTIONS.map(
        ([label, requestFor]) => html`
          <button disabled=${!chosen.length} onClick=${() => start(label, requestFor)}>
            ${label}
          </button>
        `,
      )}
      <${SettingForm} start=${start} disabled=${!chosen.length} />
    </div>
    <p role="status">${round && summaryOf(round, hosts)}</p>
  `;
}
