// The view of the event log.
import { _, count, moment } from "../language.js";
import { html, useLive, useRef, useState } from "../parts.js";
import { call } from "../rpc.js";

/** @typedef {{ seqno: number, time: number, alert: boolean, project: string, body: string }} Line */

const LINES_SHOWN = 300;
const LINES_KEPT = 5000;

export function Log() {
  const [text, setText] = useState("");
  const kept = useRef(/** @type {Line[]} */ ([]));
  const lines = useLive(async () => {
    const last = () => kept.current[0]?.seqno ?? 0;
    const fresh = (await call("get_messages", { seqno: last() }))
      .all("msg")
      .map(message => ({
        seqno: message.number("seqno"),
        time: message.number("time"),
        alert: message.number("pri") > 1,
        project: message.text("project"),
        body: message.text("body"),
      }))
      .filter(line => line.seqno > last());
    return (kept.current = [...fresh.reverse(), ...kept.current].slice(0, LINES_KEPT));
  })?.filter(line => `${line.project} ${line.body}`.toLowerCase().includes(text.toLowerCase()));
  return html`
    <section class="controls">
      <label>
        ${_("Find in the log")}
        <input
          type="search"
          onInput=${(/** @type {ControlEvent} */ event) => setText(event.currentTarget.value)}
        />
      </label>
    </section>
    <ul class="card plain log">
      ${lines?.slice(0, LINES_SHOWN).map(
        line => html`
          <li key=${line.seqno} class=${line.alert ? "bad" : ""}>
            <time>${moment(line.time)}</time>
            <b>${line.project}</b>
            ${line.body}
          </li>
        `,
      )}
    </ul>
    ${lines &&
    lines.length > LINES_SHOWN &&
    html`
      <p class="soft">
        ${_("The latest {shown} of {all} lines. Search to see older ones.", {
          shown: count(LINES_SHOWN),
          all: count(lines.length),
        })}
      </p>
    `}
  `;
}
