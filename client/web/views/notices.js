// The view of the notices.
import { _, date } from "../language.js";
import { html, useLive } from "../parts.js";
import { call } from "../rpc.js";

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
 * @param {string} code
 * @param {string} name
 */
const characterOf = (whole, code, name) =>
  code
    ? String.fromCodePoint(Number("0" + code))
    : Object.hasOwn(ENTITIES, name)
      ? ENTITIES[name]
      : Object.hasOwn(ACCENTS, name.slice(1))
        ? (name[0] + ACCENTS[name.slice(1)]).normalize()
        : whole;

/**
 * A project's news is HTML, of which only the words are shown.
 * @param {string} markup
 */
const wordsOf = markup =>
  markup
    .replace(/<(style|script)\b[^]*?(?:<\/\1>|$)/gi, "")
    .replace(/<(br|\/p|\/li|\/div|\/h[1-6]|\/tr)\b[^<>]*>/gi, "\n")
    .replace(/<[^<>]*>/g, "")
    .replace(/&(?:#(\d{1,6}|x[\da-f]{1,5})|(\w+));/gi, characterOf)
    .trim();

export function Notices() {
  const notices = useLive(() => call("get_notices"), 10)
    ?.all("notice")
    .filter(notice => notice.number("seqno") >= 0);
  return (
    notices &&
    (!notices.length
      ? html`
          <p class="soft">${_("No notices.")}</p>
        `
      : notices.reverse().map(
          notice => html`
            <article class="card">
              <h2>
                ${notice.text("title") || notice.text("project_name") || "Gleaner"}
                <small>
                  ${notice.text("title") && notice.text("project_name")}
                  ${date(notice.number("create_time"))}
                </small>
              </h2>
              <p class="lines">
                ${notice.text("plain_text") || wordsOf(notice.text("description"))}
              </p>
              ${/^https?:\/\//i.test(notice.text("link")) &&
              html`
                <a href=${notice.text("link")} target="_blank" rel="noreferrer">${_("More")}</a>
              `}
            </article>
          `,
        ))
  );
}
