// The view that says why things wait.
import { _, ngettext } from "../language.js";
import { Reason, html, useLive } from "../parts.js";
import { call } from "../rpc.js";

export function Why() {
  const reasons = useLive(() => call("get_reasons"), 5)?.all("reason");
  const kinds = {
    device: _("Idle devices"),
    task: _("Waiting tasks"),
    project: _("Projects that are not asked for work"),
    ...(reasons?.some(reason => reason.text("kind") === "runtime") && {
      runtime: _("Kinds of task that cannot run"),
    }),
  };
  return (
    reasons &&
    Object.entries(kinds).map(([kind, title]) => {
      const own = reasons.filter(reason => reason.text("kind") === kind);
      return html`
        <section class="card">
          <h2>${title}</h2>
          <ul class="plain">
            ${own.length
              ? own.slice(0, 200).map(
                  reason => html`
                    <${Reason} reason=${reason} />
                  `,
                )
              : html`
                  <li class="soft">${_("None")}</li>
                `}
            ${own.length > 200 &&
            html`
              <li class="soft">
                ${ngettext("and {count} more", "and {count} more", own.length - 200)}
              </li>
            `}
          </ul>
        </section>
      `;
    })
  );
}
