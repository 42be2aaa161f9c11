// The view that says why things wait.
import { _, ngettext } from "../language.js";
import { html, useLive } from "../parts.js";
import { Reason } from "../reasons.js";
import { call } from "../rpc.js";

/** @import { Reply } from "../rpc.js" */

const REASONS_SHOWN = 200;
const KINDS = {
  device: _("Idle devices"),
  task: _("Waiting tasks"),
  project: _("Projects that are not asked for work"),
  runtime: _("Kinds of task that cannot run"),
  tuning: _("Tuned apps"),
};
const RARE_KINDS = ["runtime", "tuning"];

/** @param {{ title: string, reasons: Reply[] }} properties */
function Section({ title, reasons }) {
  const rest = reasons.length - REASONS_SHOWN;
  return html`
    <section class="card">
      <h2>${title}</h2>
      <ul class="plain">
        ${reasons.slice(0, REASONS_SHOWN).map(
          reason => html`
            <${Reason} reason=${reason} />
          `,
        )}
        ${!reasons.length &&
        html`
          <li class="soft">${_("None")}</li>
        `}
        ${rest > 0 &&
        html`
          <li class="soft">${ngettext("and {count} more", "and {count} more", rest)}</li>
        `}
      </ul>
    </section>
  `;
}

export function Why() {
  const all = useLive(() => call("get_reasons"), 5)?.all("reason");
  return (
    all &&
    Object.entries(KINDS).map(([kind, title]) => {
      const reasons = all.filter(reason => reason.text("kind") === kind);
      return (
        (!RARE_KINDS.includes(kind) || reasons.length > 0) &&
        html`
          <${Section} title=${title} reasons=${reasons} />
        `
      );
    })
  );
}
