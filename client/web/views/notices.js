// The view of the notices.
import { _, date } from "../language.js";
import { Linked, html, useLive } from "../parts.js";
import { linkTo } from "../route.js";
import { call } from "../rpc.js";

/** @import { Reply } from "../rpc.js" */

/** @type {Record<string, string>} */
const ENTITIES = {
  amp: "&",
  lt: "<",
  gt: ">",
  quot: '"',
  apos: "'",
  nbsp: " ",
  lsquo: "\u2018",
  rsquo: "\u2019",
  ldquo: "\u201c",
  rdquo: "\u201d",
  laquo: "\xab",
  raquo: "\xbb",
  ndash: "\u2013",
  mdash: "\u2014",
  hellip: "\u2026",
  bull: "\u2022",
  copy: "\xa9",
  deg: "\xb0",
  euro: "\u20ac",
  szlig: "\xdf",
  times: "\xd7",
};
/** @type {Record<string, string>} */
const ACCENTS = {
  grave: "\u0300",
  acute: "\u0301",
  circ: "\u0302",
  tilde: "\u0303",
  uml: "\u0308",
  ring: "\u030a",
  caron: "\u030c",
  cedil: "\u0327",
};

/**
 * Decodes one HTML entity. The page's Content-Security-Policy forbids the browser's own HTML parser.
 * @param {string} whole
 * @param {string} code Of a numbered entity, such as "233" or "xe9".
 * @param {string} name Of any other.
 */
function characterOf(whole, code, name) {
  if (code) {
    return String.fromCodePoint(Number("0" + code));
  }
  if (Object.hasOwn(ENTITIES, name)) {
    return ENTITIES[name];
  }
  const accent = name.slice(1);
  return Object.hasOwn(ACCENTS, accent) ? (name[0] + ACCENTS[accent]).normalize() : whole;
}

/**
 * A project's news is HTML, of which only the words and the addresses of links are shown.
 * @param {string} markup
 */
const wordsOf = markup =>
  markup
    .replace(/<(style|script)\b[^]*?(?:<\/\1>|$)/gi, "")
    .replace(/<(br|\/p|\/li|\/div|\/h[1-6]|\/tr)\b[^<>]*>/gi, "\n")
    .replace(
      /<a\s[^<>]*?href=["']?(https?:[^\s"'<>]+)[^<>]*>([^<>]*)<\/a>/gi,
      (whole, url, words) => (words.trim() === url ? url : `${words} (${url})`),
    )
    .replace(/<[^<>]*>/g, "")
    .replace(/&(?:#(\d{1,6}|x[\da-f]{1,5})|(\w+));/gi, characterOf)
    .trim();

/** @param {{ notice: Reply }} properties */
function Notice({ notice }) {
  const title = notice.text("title");
  const project = notice.text("project_name");
  const link = notice.text("link");
  const task = notice.text("task");
  const details = [title && project, date(notice.number("create_time"))].filter(Boolean);
  return html`
    <article class="card">
      <h2>
        ${title || project || "Gleaner"}
        <small>${details.join(" · ")}</small>
      </h2>
      <p class="lines">
        <${Linked} text=${notice.text("plain_text") || wordsOf(notice.text("description"))} />
      </p>
      ${/^https?:\/\//i.test(link) &&
      html`
        <a href=${link} target="_blank" rel="noreferrer">${_("More")}</a>
      `}
      ${task &&
      html`
        <a href=${linkTo("task", { project, name: task })}>${_("See the task")}</a>
      `}
    </article>
  `;
}

export function Notices() {
  const reply = useLive(() => call("get_notices"), 10);
  const notices = reply?.all("notice").filter(notice => notice.number("seqno") >= 0);
  if (notices && !notices.length) {
    return html`
      <p class="soft">${_("No notices.")}</p>
    `;
  }
  return notices?.reverse().map(
    notice => html`
      <${Notice} notice=${notice} />
    `,
  );
}
