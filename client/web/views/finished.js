// The view of the tasks that have ended, the latest first.
import { _, date, duration } from "../language.js";
import {
  Choice,
  Pager,
  Search,
  Table,
  html,
  reorderScreenful,
  screenfulOf,
  useLive,
} from "../parts.js";
import { changeParameters } from "../route.js";
import { call } from "../rpc.js";
import { OUTCOMES, State, TaskLink } from "../task_parts.js";

/** @import { Reply } from "../rpc.js" */

export const FINISHED_COLUMNS = [
  { label: _("Task"), sort: "name" },
  { label: _("Project"), sort: "project" },
  { label: _("Finished"), sort: "completed", isFigure: true },
  { label: _("Run time"), sort: "elapsed", isFigure: true },
  { label: _("Outcome"), sort: "outcome" },
];

/** @param {Reply} task */
export function finishedRow(task) {
  const project = task.text("project_url");
  const name = task.text("name");
  return [
    `${project} ${name} ${task.text("completed_time")}`,
    html`
      <${TaskLink} project=${project} name=${name} />
    `,
    task.text("project"),
    date(task.number("completed_time")),
    duration(task.number("elapsed_time")),
    html`
      <${State} task=${task} />
    `,
  ];
}

/** @param {{ parameters: URLSearchParams }} properties */
export function Finished({ parameters }) {
  const project = parameters.get("project") ?? "";
  const query = {
    ...screenfulOf(parameters),
    outcome: parameters.get("outcome") ?? "",
    project_url: project,
  };
  const reply = useLive(() => call("find_history", query), 15, [String(parameters)]);
  return html`
    <section class="controls">
      <${Search} label=${_("Task or project")} parameters=${parameters} />
      <${Choice}
        label=${_("Outcome")}
        options=${{ "": _("All"), ...OUTCOMES }}
        value=${query.outcome}
        choose=${(/** @type {string} */ outcome) => changeParameters({ outcome, page: 0 })}
      />
      ${project &&
      html`
        <button onClick=${() => changeParameters({ project: "" })}>
          ${_("Show all projects")}
        </button>
      `}
      ${reply &&
      html`
        <${Pager} offset=${query.offset} total=${reply.number("count")} />
      `}
    </section>
    ${reply &&
    html`
      <section class="card">
        <${Table}
          columns=${FINISHED_COLUMNS}
          rows=${reply.all("found").map(finishedRow)}
          empty=${_("No tasks.")}
          order=${query}
          reorder=${reorderScreenful}
        />
      </section>
    `}
  `;
}
