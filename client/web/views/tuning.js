// The view that shows how many tasks of each app share a device, and what that gains.
import { _, decimal } from "../language.js";
import { html, useLive } from "../parts.js";
import { call } from "../rpc.js";

/** @import { Reply } from "../rpc.js" */

/** @param {Reply} point */
function workOf(point) {
  const gain = decimal(point.number("gain"));
  return point.number("error") ? `${gain} ± ${decimal(point.number("error"))}` : gain;
}

/** @param {{ app: Reply }} properties */
function Curve({ app }) {
  const points = app.all("point");
  const most = Math.max(...points.map(point => point.number("gain")));
  return (
    points.length > 0 &&
    html`
      <table class="curve">
        <thead>
          <tr>
            <th>${_("Tasks at a time")}</th>
            <th colspan="2">${_("Work done")}</th>
          </tr>
        </thead>
        <tbody>
          ${points.map(
            point => html`
              <tr aria-current=${point.number("tasks") === app.number("tasks")}>
                <td>${point.number("tasks")}</td>
                <td><progress value=${point.number("gain")} max=${most} aria-hidden="true" /></td>
                <td>${workOf(point)}</td>
              </tr>
            `,
          )}
        </tbody>
      </table>
    `
  );
}

/** @param {{ app: Reply }} properties */
function App({ app }) {
  const where = _("{project}, version {version}, on {device}", {
    project: app.text("project"),
    version: (app.number("version_num") / 100).toFixed(2),
    device: app.text("device") || app.text("resource"),
  });
  return html`
    <section class="card">
      <h2>${app.text("summary")}</h2>
      <p class="soft">${where}</p>
      <ul>
        ${app.elements("note").map(
          note => html`
            <li>${note.textContent.trim()}</li>
          `,
        )}
      </ul>
      <${Curve} app=${app} />
    </section>
  `;
}

export function Tuning() {
  const apps = useLive(() => call("get_tuning"), 5)?.all("app");
  return (
    apps &&
    html`
      <p class="soft">
        ${apps.length
          ? _("Gleaner tries how many tasks of each app should share a GPU or the CPUs.")
          : _("No app has tasks yet, so there is nothing to tune.")}
      </p>
      ${apps.map(
        app => html`
          <${App} app=${app} />
        `,
      )}
    `
  );
}
