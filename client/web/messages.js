// Notices and the event log.
import { date, html, useLive, useRef, useState } from "./parts.js";
import { call } from "./rpc.js";

const LINES_SHOWN = 300, LINES_KEPT = 5000;
const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: " " };

// A project's news is HTML, of which only the words are shown.
const wordsOf = markup => markup.replace(/<(br|\/p|\/li)\b[^<>]*>/gi, "\n").replace(/<[^<>]*>/g, "")
  .replace(/&(?:#(\d{1,6})|(\w+));/g, (whole, code, name) =>
    code ? String.fromCodePoint(code) : Object.hasOwn(ENTITIES, name) ? ENTITIES[name] : whole).trim();

export function Notices() {
  const notices = useLive(() => call("get_notices"), 10)?.all("notice").filter(notice => notice.number("seqno") >= 0);
  return notices && (!notices.length ? html`<p class="soft">No notices.</p>` : notices.reverse().map(notice => html`
    <article class="card">
      <h2>${notice.text("title") || notice.text("project_name") || "Gleaner"} <small>
        ${notice.text("title") && notice.text("project_name")} ${date(notice.number("create_time"))}</small></h2>
      <p class="lines">${notice.text("plain_text") || wordsOf(notice.text("description"))}</p>
      ${/^https?:\/\//i.test(notice.text("link")) &&
        html`<a href=${notice.text("link")} target="_blank" rel="noreferrer">More</a>`}
    </article>`));
}

export function Log() {
  const [text, setText] = useState(""), kept = useRef([]);
  const lines = useLive(async () => {
    const last = () => kept.current[0]?.seqno ?? 0;
    const fresh = (await call("get_messages", { seqno: last() })).all("msg").map(message => ({
      seqno: message.number("seqno"), time: message.number("time"), alert: message.number("pri") > 1,
      project: message.text("project"), body: message.text("body") })).filter(line => line.seqno > last());
    return kept.current = [...fresh.reverse(), ...kept.current].slice(0, LINES_KEPT);
  })?.filter(line => `${line.project} ${line.body}`.toLowerCase().includes(text.toLowerCase()));
  return html`<section class="controls">
      <label>Find in the log<input type="search" onInput=${event => setText(event.target.value)} /></label></section>
    <ul class="card plain log">${lines?.slice(0, LINES_SHOWN).map(line => html`<li key=${line.seqno} class=${line.alert ? "bad" : ""}>
      <time>${new Date(line.time * 1000).toLocaleString()}</time> <b>${line.project}</b> ${line.body}</li>`)}</ul>
    ${lines?.length > LINES_SHOWN && html`<p class="soft">The latest ${LINES_SHOWN} of ${lines.length} lines. Search to see older ones.</p>`}`;
}
