// The view of the uploads and downloads.
import { _, capitalised, size } from "../language.js";
import {
  Action,
  PAGE_SIZE,
  Pager,
  Progress,
  Search,
  Table,
  html,
  reorderScreenful,
  screenfulOf,
  sorted,
  useLive,
} from "../parts.js";
import { failureTimes } from "../reasons.js";
import { call } from "../rpc.js";

/** @import { Reply } from "../rpc.js" */

const COLUMNS = [
  { label: _("File"), sort: "name" },
  { label: _("Project"), sort: "project" },
  { label: _("Kind"), sort: "kind" },
  { label: _("Size"), sort: "bytes", isFigure: true },
  { label: _("Progress"), sort: "part" },
  { label: _("Actions") },
];

/** @param {Reply} transfer */
function describe(transfer) {
  const attempts = transfer.one("persistent_file_xfer");
  const bytes = transfer.number("nbytes");
  const isWaiting = attempts.number("num_retries") > 0 && !transfer.has("file_xfer");
  return {
    name: transfer.text("name"),
    projectUrl: transfer.text("project_url"),
    project: transfer.text("project_name") || transfer.text("project_url"),
    kind: attempts.flag("is_upload") ? _("Upload") : _("Download"),
    bytes,
    part: Math.min(1, attempts.number("last_bytes_xferred") / (bytes || Infinity)),
    failure: transfer.text("failure"),
    times: failureTimes(
      transfer.number("failure_time"),
      isWaiting ? attempts.number("next_request_time") : 0,
    ),
  };
}

/** @typedef {ReturnType<typeof describe>} Transfer */

/** @param {Transfer} transfer */
function transferRow({ name, projectUrl, project, kind, bytes, part, failure, times }) {
  const fields = { project_url: projectUrl, filename: name };
  const question = _("Give up on {name}? Its tasks fail.", { name });
  return [
    projectUrl + name,
    name,
    project,
    html`
      ${kind}
      <small class="bad">${capitalised(failure)}</small>
      <small>${times}</small>
    `,
    bytes ? size(bytes) : "–",
    html`
      <${Progress} part=${part} />
    `,
    html`
      <span class="buttons">
        <${Action} operation="retry_file_transfer" fields=${fields} of=${name}>${_("Retry")}<//>
        <${Action} operation="abort_file_transfer" fields=${fields} of=${name} question=${question}>
          ${_("Abort")}
        <//>
      </span>
    `,
  ];
}

/** @param {{ parameters: URLSearchParams }} properties */
export function Transfers({ parameters }) {
  const all = useLive(
    async () => (await call("get_file_transfers")).all("file_transfer").map(describe),
    3,
  );
  if (!all) {
    return null;
  }
  const query = screenfulOf(parameters);
  const matches = all.filter(each =>
    `${each.name} ${each.project}`.toLowerCase().includes(query.text.toLowerCase()),
  );
  const ordered = sorted(
    matches,
    query,
    (each, sort) => each[/** @type {keyof Transfer} */ (sort)],
  );
  const rows = ordered.slice(query.offset, query.offset + PAGE_SIZE).map(transferRow);
  return html`
    <section class="controls">
      <${Search} label=${_("File or project")} parameters=${parameters} />
      ${all.some(each => each.times) &&
      html`
        <${Action} operation="network_available">${_("Retry all")}<//>
      `}
      <${Pager} offset=${query.offset} total=${matches.length} />
    </section>
    <section class="card">
      <${Table}
        columns=${COLUMNS}
        rows=${rows}
        empty=${_("No transfers.")}
        order=${query}
        reorder=${reorderScreenful}
      />
    </section>
  `;
}
