// The view of the event log.
import { _, count, moment } from "../language.js";
import { Search, html, useLive, useRef } from "../parts.js";
import { call } from "../rpc.js";

/** @import { Reply } from "../rpc.js" */

const LINES_SHOWN = 300;
const LINES_KEPT = 5000;

/** @param {Reply} message */
const lineOf = message => ({
  seqno: message.number("seqno"),
  time: message.number("time"),
  isAlert: message.number("pri") > 1,
  project: message.text("project"),
  body: message.text("body"),
});

/** @typedef {ReturnType<typeof lineOf>} Line */

/** The lines, the latest first. Only the new ones are fetched. */
function useLines() {
  const kept = useRef(/** @type {Line[]} */ ([]));
  const last = () => kept.current[0]?.seqno ?? 0;
  return useLive(async () => {
    const lines = (await call("get_messages", { seqno: last() })).all("msg").map(lineOf);
    const fresh = lines.filter(line => line.seqno > last()).reverse();
    kept.current = [...fresh, ...kept.current].slice(0, LINES_KEPT);
    return kept.current;
  });
}

/** @param {Line} line */
const row = line => html`
  <li key=${line.seqno} class=${line.isAlert ? "bad" : ""}>
    <time>${moment(line.time)}</time>
    <b>${line.project}</b>
    ${line.body}
  </li>
`;

/** @param {{ parameters: URLSearchParams }} properties */
export function Log({ parameters }) {
  const text = (parameters.get("text") ?? "").toLowerCase();
  const lines = (useLines() ?? []).filter(line =>
    `${line.project} ${line.body}`.toLowerCase().includes(text),
  );
  const counts = { shown: count(LINES_SHOWN), all: count(lines.length) };
  return html`
    <section class="controls">
      <${Search} label=${_("Find in the log")} parameters=${parameters} />
    </section>
    <ul class="card plain log">
      ${lines.slice(0, LINES_SHOWN).map(row)}
    </ul>
    ${lines.length > LINES_SHOWN &&
    html`
      <p class="soft">
        ${_("The latest {shown} of {all} lines. Search to see older ones.", counts)}
      </p>
    `}
  `;
}
