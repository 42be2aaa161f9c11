// The views of the notices and the event log.
import { _, count, date, moment } from "./language.js";
import { html, useLive, useRef, useState } from "./parts.js";
import { call } from "./rpc.js";

const LINES_SHOWN = 300, LINES_KEPT = 5000;
const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: " ", lsquo: "\u2018", rsquo: "\u2019",
  ldquo: "\u201c", rdquo: "\u201d", laquo: "\xab", raquo: "\xbb", ndash: "\u2013", mdash: "\u2014", hellip: "\u2026",
  bull: "\u2022", copy: "\xa9", deg: "\xb0", euro: "\u20ac", szlig: "\xdf", times: "\xd7" };
const ACCENTS = { grave: "\u0300", acute: "\u0301", circ: "\u0302", tilde: "\u0303", uml: "\u0308", ring: "\u030a",
  caron: "\u030c", cedil: "\u0327" };

// Decodes one HTML entity. The page's Content-Security-Policy forbids the browser's own HTML parser.
const characterOf = (whole, code, name) => code ? String.fromCodePoint(Number("0" + code))
  : Object.hasOwn(ENTITIES, name) ? ENTITIES[name]
  : Object.hasOwn(ACCENTS, name.slice(1)) ? (name[0] + ACCENTS[name.slice(1)]).normalize() : whole;

// A project's news is HTML, of which only the words are shown.
const wordsOf = markup => markup.replace(/<(style|script)\b[^]*?(?:<\/\1>|$)/gi, "")
  .replace(/<(br|\/p|\/li|\/div|\/h[1-6]|\/tr)\b[^<>]*>/gi, "\n").replace(/<[^<>]*>/g, "")
  .replace(/&(?:#(\d{1,6}|x[\da-f]{1,5})|(\w+));/gi, characterOf).trim();

export function Notices() {
  const notices = useLive(() => call("get_notices"), 10)?.all("notice").filter(notice => notice.number("seqno") >= 0);
  return notices && (!notices.length ? html`<p class="soft">${_("No notices.")}</p>` : notices.reverse().map(notice => html`
    <article class="card">
      <h2>${notice.text("title") || notice.text("project_name") || "Gleaner"} <small>
        ${notice.text("title") && notice.text("project_name")} ${date(notice.number("create_time"))}</small></h2>
      <p class="lines">${notice.text("plain_text") || wordsOf(notice.text("description"))}</p>
      ${/^https?:\/\//i.test(notice.text("link")) &&
        html`<a href=${notice.text("link")} target="_blank" rel="noreferrer">${_("More")}</a>`}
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
      <label>${_("Find in the log")}<input type="search" onInput=${event => setText(event.target.value)} /></label></section>
    <ul class="card plain log">${lines?.slice(0, LINES_SHOWN).map(line => html`<li key=${line.seqno} class=${line.alert ? "bad" : ""}>
      <time>${moment(line.time)}</time> <b>${line.project}</b> ${line.body}</li>`)}</ul>
    ${lines?.length > LINES_SHOWN && html`<p class="soft">${_("The latest {shown} of {all} lines. Search to see older ones.",
      { shown: count(LINES_SHOWN), all: count(lines.length) })}</p>`}`;
}
