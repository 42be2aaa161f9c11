// The view of the tasks, a screenful at a time, and of the file transfers.
import { _, count, date, duration } from "../language.js";
import { Action, Progress, Table, failure, html, useEffect, useLive, useState } from "../parts.js";
import { call } from "../rpc.js";

/** @import { Reply } from "../rpc.js" */

const PAGE = 50;
/** @type {Record<string, string>} */
const STAGES = {
  running: _("Running"),
  waiting: _("Waiting"),
  downloading: _("Downloading"),
  uploading: _("Uploading"),
  to_report: _("To report"),
};

/** @param {Reply} found */
function taskRow(found) {
  const task = found.one("result");
  const name = task.text("name");
  const stage = found.text("stage");
  const fields = { project_url: task.text("project_url"), name };
  const finished = stage === "uploading" || stage === "to_report";
  const suspended = task.flag("suspended_via_gui");
  const status = failure(task);
  return [
    fields.project_url + name,
    html`
      ${name}
      <small>${found.text("project")}</small>
    `,
    html`
      ${status || STAGES[stage]}
      <small>${found.one("reason").text("text")}</small>
    `,
    html`
      <${Progress}
        part=${finished && !status ? 1 : task.one("active_task").number("fraction_done")}
      />
    `,
    finished ? "–" : duration(task.number("estimated_cpu_time_remaining")),
    date(task.number("report_deadline")),
    !finished &&
      html`
        <span class="buttons">
          <${Action}
            operation=${suspended ? "resume_result" : "suspend_result"}
            fields=${fields}
            of=${name}
          >
            ${suspended ? _("Resume") : _("Suspend")}
          <//>
          <${Action}
            operation="abort_result"
            fields=${fields}
            of=${name}
            question=${_("Abort {name}? Its work is lost.", { name })}
          >
            ${_("Abort")}
          <//>
        </span>
      `,
  ];
}

/** @param {Reply} transfer */
function transferRow(transfer) {
  const name = transfer.text("name");
  const state = transfer.one("persistent_file_xfer");
  const fields = { project_url: transfer.text("project_url"), filename: name };
  return [
    fields.project_url + name,
    html`
      ${name}
      <small>${transfer.text("project_name")}</small>
    `,
    html`
      ${state.flag("is_upload") ? _("Upload") : _("Download")}${state.number("num_retries") > 0 &&
      html`
        <small>${_("next try {date}", { date: date(state.number("next_request_time")) })}</small>
      `}
    `,
    html`
      <${Progress}
        part=${Math.min(
          1,
          state.number("last_bytes_xferred") / (transfer.number("nbytes") || Infinity),
        )}
      />
    `,
    html`
      <span class="buttons">
        <${Action} operation="retry_file_transfer" fields=${fields} of=${name}>${_("Retry")}<//>
        <${Action}
          operation="abort_file_transfer"
          fields=${fields}
          of=${name}
          question=${_("Give up on {name}? Its tasks fail.", { name })}
        >
          ${_("Abort")}
        <//>
      </span>
    `,
  ];
}

function Transfers() {
  const transfers = useLive(() => call("get_file_transfers"), 5)?.all("file_transfer") ?? [];
  return (
    transfers.length > 0 &&
    html`
      <section class="card">
        <h2>
          ${_("Transfers")}
          <small>${count(transfers.length)}</small>
        </h2>
        <${Table}
          columns=${[_("File"), _("Kind"), _("Progress"), _("Actions")]}
          rows=${transfers.slice(0, PAGE).map(transferRow)}
        />
      </section>
    `
  );
}

export function Tasks() {
  const [query, setQuery] = useState({ text: "", stage: "", offset: 0, limit: PAGE });
  const found = useLive(() => call("find_results", query), 2, [query]);
  const total = found?.number("count") ?? 0;
  /** @param {string} key */
  const narrow = key => (/** @type {ControlEvent} */ event) =>
    setQuery({ ...query, [key]: event.currentTarget.value, offset: 0 });
  /** @param {number} pages */
  const turn = pages => setQuery({ ...query, offset: query.offset + pages * PAGE });
  useEffect(() => {
    if (query.offset && query.offset >= total) {
      turn(-1);
    }
  }, [found]);
  return html`
    <section class="controls">
      <label>
        ${_("Task or project")}
        <input type="search" value=${query.text} onInput=${narrow("text")} />
      </label>
      <label>
        ${_("State")}
        <select value=${query.stage} onChange=${narrow("stage")}>
          <option value="">${_("All")}</option>
          ${Object.entries(STAGES).map(
            ([stage, label]) => html`
              <option value=${stage}>${label}</option>
            `,
          )}
        </select>
      </label>
      ${total > PAGE &&
      html`
        <span class="buttons">
          <button disabled=${!query.offset} onClick=${() => turn(-1)}>${_("Previous")}</button>
          <button disabled=${query.offset + PAGE >= total} onClick=${() => turn(1)}>
            ${_("Next")}
          </button>
        </span>
      `}
    </section>
    ${found &&
    html`
      <section class="card">
        ${total > 0 &&
        html`
          <p class="soft">
            ${_("{first} to {last} of {all}", {
              first: count(query.offset + 1),
              last: count(Math.min(query.offset + PAGE, total)),
              all: count(total),
            })}
          </p>
        `}
        <${Table}
          columns=${[_("Task"), _("State"), _("Progress"), _("Left"), _("Deadline"), _("Actions")]}
          rows=${found.all("found").map(taskRow)}
          empty=${_("No tasks.")}
        />
      </section>
    `}
    <${Transfers} />
  `;
}
