// The line that says which host the page shows, when that is not the one that serves it.
import { _, duration } from "./language.js";
import { html, useEffect, useState } from "./parts.js";
import { chosenHost, linkToHost } from "./route.js";
import { callHere } from "./rpc.js";

/** @import { Reply } from "./rpc.js" */

const REFRESH_MILLISECONDS = 2000;

const NO_REASONS = _("BOINC does not say why a device idles or a task waits.");
const NO_HISTORY = _("BOINC remembers a task for only an hour after it has been reported.");

/**
 * By view, what is missing from it when the host runs BOINC.
 * @type {Record<string, string>}
 */
const LACKS_OF_BOINC = {
  overview: NO_REASONS,
  why: NO_REASONS,
  tasks: _("BOINC can only suspend, resume or abort a task."),
  task: _("BOINC does not give a task's files, limits or stderr, nor why it waits."),
  finished: NO_HISTORY,
  plots: NO_HISTORY,
  projects: _("With BOINC, a share is set on the project's web site."),
};

/**
 * Whether a host of get_hosts has stopped answering.
 * @param {Reply} host
 */
export const isSilent = host => ["slow", "failed"].includes(host.text("state"));

/** @param {Reply} host */
export const lastAnswer = host =>
  host.has("age")
    ? _("Last answer {time} ago", { time: duration(host.number("age")) })
    : _("No answer since Gleaner started here");

export const Unencrypted = () => html`
  <span class="badge warning" title=${_("Others on the network can read and change what is sent")}>
    ${_("Unencrypted")}
  </span>
`;

/**
 * It does not use useLive, which would hide the error of a view each time that this call succeeds.
 * @param {{ view: string }} properties
 */
export function ChosenHost({ view }) {
  const [host, setHost] = useState(/** @type {Reply | undefined} */ (undefined));
  useEffect(() => {
    const refresh = () =>
      callHere("get_hosts", { address: chosenHost }).then(
        reply => setHost(reply.all("host")[0]),
        () => setHost(undefined),
      );
    const timer = setInterval(() => document.hidden || refresh(), REFRESH_MILLISECONDS);
    refresh();
    return () => clearInterval(timer);
  }, []);
  const overview = host?.one("overview");
  return html`
    <p class="chosen">
      <b>${_("Host {address}", { address: chosenHost })}</b>
      <span class="soft">${overview?.text("host_name")} ${overview?.text("program")}</span>
      ${host && !host.flag("encrypted") && Unencrypted()}
      <span class="bad">${host && isSilent(host) && lastAnswer(host)}</span>
      <a href=${linkToHost("", "hosts")}>${_("All hosts")}</a>
      <small>${overview?.text("program").startsWith("BOINC") && LACKS_OF_BOINC[view]}</small>
    </p>
  `;
}
