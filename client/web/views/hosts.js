// The view of all hosts: this one, and those that it manages.
import { Unencrypted, isSilent, lastAnswer } from "../chosen_host.js";
import { _, count, decimal, duration, ngettext } from "../language.js";
import { Field, Form, Table, act, html, useEffect, useLive, useState } from "../parts.js";
import { linkToHost } from "../route.js";
import { Reply, callHere } from "../rpc.js";
import { HostActions, outcomeOf, titleOf } from "./host_actions.js";

/** @import { Fields } from "../rpc.js" */
/** @import { Round } from "./host_actions.js" */

/**
 * @typedef {object} Host
 * @property {string} address It is empty for the host that serves the page.
 * @property {Reply} entry From get_hosts, and empty for that host too.
 * @property {Reply} overview
 * @property {Reply} status
 */

const USUAL_SECONDS = 2;
const HURRIED_SECONDS = 0.1; // while answers are about to come
const REMARKS_SHOWN = 2;

async function loadHosts() {
  const [list, overview, status] = await Promise.all(
    ["get_hosts", "get_overview", "get_cc_status"].map(operation => callHere(operation)),
  );
  const others = list.all("host").map(entry => ({
    address: entry.text("address"),
    entry,
    overview: entry.one("overview"),
    status: entry.one("cc_status"),
  }));
  return {
    trouble: list.text("trouble"),
    hosts: [{ address: "", entry: new Reply(), overview, status }, ...others],
  };
}

/**
 * @param {Reply[]} records
 * @param {string[]} names
 */
const total = (records, ...names) =>
  records.flatMap(record => names.map(name => record.number(name))).reduce((a, b) => a + b, 0);

/**
 * The alerts, and then why devices idle. A reason that several devices share is given once.
 * @param {Host} host
 */
function remarksOn({ overview }) {
  const remarks = [...overview.all("alert"), ...overview.all("reason")];
  const texts = remarks.map(each => [each.text("project"), each.text("text")].filter(Boolean));
  return [...new Set(texts.map(parts => parts.join(": ")))];
}

/** @param {Host} host */
function nameCell(host) {
  const { address, entry, overview } = host;
  const about = [overview.text("host_name"), overview.text("program")].filter(Boolean);
  return html`
    <a href=${linkToHost(address, "overview")}>${titleOf(host)}</a>
    ${" "}${address && !entry.flag("encrypted") && Unencrypted()}
    <small>${about.join(" · ")}</small>
  `;
}

/** @param {Reply} device */
const deviceLine = device => html`
  <div title=${device.text("model")}>
    ${device.text("name")}${" "}
    ${_("{busy} of {all} busy", {
      busy: decimal(device.number("busy")),
      all: device.text("instances"),
    })}
  </div>
`;

/** @param {Reply[]} projects */
const tasksCell = projects => html`
  ${_("{number} running", { number: count(total(projects, "running")) })}
  <small>
    ${_("{waiting} waiting, {finished} finished", {
      waiting: count(total(projects, "waiting", "downloading")),
      finished: count(total(projects, "uploading", "to_report")),
    })}
  </small>
`;

/** @param {Host} host */
function attentionCell(host) {
  if (isSilent(host.entry)) {
    return html`
      <span class="bad">${lastAnswer(host.entry)}</span>
      <small>${host.entry.text("trouble")}</small>
    `;
  }
  if (!host.overview.has("now")) {
    return _("Asking…");
  }
  const remarks = remarksOn(host);
  const more = remarks.length - REMARKS_SHOWN;
  return [
    ...remarks.slice(0, REMARKS_SHOWN).map(
      remark => html`
        <div>${remark}</div>
      `,
    ),
    more > 0 &&
      html`
        <small>${ngettext("and {count} more", "and {count} more", more)}</small>
      `,
  ];
}

/** @param {string} address */
function removeButton(address) {
  const remove = () =>
    confirm(_("Take {address} off this page? It goes on computing.", { address })) &&
    act(() => callHere("remove_host", { address }));
  return html`
    <span class="buttons">
      <button class="danger" aria-label="${_("Remove")}: ${address}" onClick=${remove}>
        ${_("Remove")}
      </button>
    </span>
  `;
}

/**
 * @param {Host} host
 * @param {Round?} round
 */
function outcomeLine(host, round) {
  const outcome = round && outcomeOf(round, host);
  return (
    outcome &&
    html`
      <div class="outcome ${outcome.state}">${round.label}: ${outcome.text}</div>
    `
  );
}

/**
 * @param {Host} host
 * @param {Markup} box
 * @param {Round?} round
 */
function hostRow(host, box, round) {
  const projects = host.overview.all("project");
  const figures = [
    host.overview.all("device").map(deviceLine),
    tasksCell(projects),
    duration(total(projects, "remaining_time")),
  ].map(
    figure =>
      host.overview.has("now") &&
      html`
        <div class="figure ${isSilent(host.entry) ? "soft" : ""}">${figure}</div>
      `,
  );
  return [
    host.address,
    html`
      <div class="named">
        ${box}
        <div>${nameCell(host)}</div>
      </div>
    `,
    ...figures,
    [outcomeLine(host, round), attentionCell(host)],
    host.address && removeButton(host.address),
  ];
}

/** @param {{ hosts: Host[] }} properties */
function Totals({ hosts }) {
  const answering = hosts.filter(host => !isSilent(host.entry));
  const projects = answering.flatMap(host => host.overview.all("project"));
  const facts = [
    [_("Hosts"), hosts.length],
    [_("Not answering"), hosts.length - answering.length],
    [_("Running"), total(projects, "running")],
    [_("Waiting"), total(projects, "waiting", "downloading")],
  ];
  return html`
    <dl>
      ${facts.map(
        ([name, value]) => html`
          <div>
            <dt>${name}</dt>
            <dd>${count(Number(value))}</dd>
          </div>
        `,
      )}
    </dl>
  `;
}

/** @param {Fields} fields */
async function addHost(fields) {
  const reply = await callHere("add_host", fields);
  if (!reply.has("needs_consent")) {
    return;
  }
  const question = _(
    "{address} offers no encrypted link, as is usual with BOINC. Others on the network could then read and change what is sent. Add it all the same?",
    { address: String(fields.address) },
  );
  if (!confirm(question)) {
    throw new Error(_("The host was not added."));
  }
  await callHere("add_host", { ...fields, unencrypted: 1 });
}

// A new key gives a new, empty form, so that the password does not stay in the page.
function AddHost() {
  const [added, setAdded] = useState(0);
  const submit = (/** @type {Fields} */ fields) => addHost(fields).then(() => setAdded(added + 1));
  return html`
    <section class="card">
      <h2>${_("Add a host")}</h2>
      <div class="columns">
        <${Form} key=${added} submit=${submit} button=${_("Add the host")}>
          <${Field} label=${_("Address")} name="address" focus=${added > 0} spellcheck=${false} />
          <${Field}
            label=${_("Password")}
            name="password"
            type="password"
            autocomplete="off"
            required=${false}
          />
        <//>
        <div class="soft">
          <p>
            ${_("If it runs Gleaner, this command there prints its address and a password:")}
            <br />
            <code>boinccmd --remote_control on</code>
          </p>
          <p>
            ${_(
              "If it runs BOINC, name this host in its remote_hosts.cfg and restart it. Its password is in its gui_rpc_auth.cfg.",
            )}
          </p>
        </div>
      </div>
    </section>
  `;
}

/**
 * The hosts that actions apply to: all, but for those whose box the user has cleared.
 * @param {Host[]} hosts
 */
function useChoice(hosts) {
  const [left, setLeft] = useState(/** @type {string[]} */ ([]));
  /**
   * @param {Host[]} some
   * @param {string} label
   */
  function box(some, label) {
    const addresses = some.map(host => host.address);
    const others = left.filter(address => !addresses.includes(address));
    const checked = others.length === left.length;
    return html`
      <input
        type="checkbox"
        aria-label=${label}
        checked=${checked}
        onChange=${() => setLeft(checked ? [...others, ...addresses] : others)}
      />
    `;
  }
  return { chosen: hosts.filter(host => !left.includes(host.address)), box };
}

/** @param {Host} host */
const isExpected = ({ entry }) =>
  entry.text("state") === "asking" ||
  (entry.text("state") === "ok" && entry.has("action") && !entry.one("action").flag("done"));

export function Hosts() {
  const [seconds, setSeconds] = useState(USUAL_SECONDS);
  const [round, setRound] = useState(/** @type {Round?} */ (null));
  const data = useLive(loadHosts, seconds, [seconds]);
  const hosts = data?.hosts ?? [];
  const { chosen, box } = useChoice(hosts);
  useEffect(() => setSeconds(hosts.some(isExpected) ? HURRIED_SECONDS : USUAL_SECONDS), [data]);
  if (!data) {
    return null;
  }
  return html`
    <p class="card bad" role="alert">${data.trouble}</p>
    <section class="card hosts">
      <${Totals} hosts=${hosts} />
      <${HostActions} hosts=${hosts} chosen=${chosen} round=${round} setRound=${setRound}>
        ${box(hosts, _("All hosts"))}
      <//>
      <${Table}
        columns=${[
          _("Host"),
          _("Devices"),
          _("Tasks"),
          _("Work left"),
          _("Attention"),
          _("Actions"),
        ]}
        rows=${hosts.map(host => hostRow(host, box([host], titleOf(host)), round))}
      />
    </section>
    <${AddHost} />
  `;
}
