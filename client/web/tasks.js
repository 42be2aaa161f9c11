// Tasks, a screenful at a time, and transfers.
import { Action, Progress, Table, count, date, duration, failure, html, sentence, useEffect, useLive, useState } from "./parts.js";
import { call } from "./rpc.js";

const PAGE = 50;
const STAGES = ["running", "waiting", "downloading", "uploading", "to_report"];

function taskRow(found) {
  const task = found.one("result"), name = task.text("name"), stage = found.text("stage");
  const fields = { project_url: task.text("project_url"), name };
  const finished = stage === "uploading" || stage === "to_report", suspended = task.flag("suspended_via_gui");
  const status = failure(task);
  return [fields.project_url + name,
    html`${name}<small>${found.text("project")}</small>`,
    html`${status || sentence(stage)}<small>${found.one("reason").text("text")}</small>`,
    html`<${Progress} part=${finished && !status ? 1 : task.one("active_task").number("fraction_done")} />`,
    finished ? "–" : duration(task.number("estimated_cpu_time_remaining")),
    date(task.number("report_deadline")),
    !finished && html`<span class="buttons">
      <${Action} operation=${suspended ? "resume_result" : "suspend_result"} fields=${fields} of=${name}>${suspended ? "Resume" : "Suspend"}<//>
      <${Action} operation="abort_result" fields=${fields} of=${name} question="Abort ${name}? Its work is lost.">Abort<//></span>`];
}

function transferRow(transfer) {
  const name = transfer.text("name"), state = transfer.one("persistent_file_xfer");
  const fields = { project_url: transfer.text("project_url"), filename: name };
  return [fields.project_url + name, html`${name}<small>${transfer.text("project_name")}</small>`,
    html`${state.flag("is_upload") ? "Upload" : "Download"}${state.number("num_retries") > 0 &&
      html`<small>next try ${date(state.number("next_request_time"))}</small>`}`,
    html`<${Progress} part=${Math.min(1, state.number("last_bytes_xferred") / (transfer.number("nbytes") || Infinity))} />`,
    html`<span class="buttons"><${Action} operation="retry_file_transfer" fields=${fields} of=${name}>Retry<//>
      <${Action} operation="abort_file_transfer" fields=${fields} of=${name} question="Give up on ${name}? Its tasks fail.">Abort<//></span>`];
}

function Transfers() {
  const transfers = useLive(() => call("get_file_transfers"), 5)?.all("file_transfer") ?? [];
  return transfers.length > 0 && html`<section class="card"><h2>Transfers <small>${count(transfers.length)}</small></h2>
    <${Table} columns=${["File", "Kind", "Progress", "Actions"]} rows=${transfers.slice(0, PAGE).map(transferRow)} /></section>`;
}

export function Tasks() {
  const [query, setQuery] = useState({ text: "", stage: "", offset: 0, limit: PAGE });
  const found = useLive(() => call("find_results", query), 2, [query]), total = found?.number("count") ?? 0;
  const narrow = key => event => setQuery({ ...query, [key]: event.target.value, offset: 0 });
  const turn = pages => setQuery({ ...query, offset: query.offset + pages * PAGE });
  useEffect(() => { if (query.offset && query.offset >= total) turn(-1); }, [found]);
  return html`<section class="controls">
      <label>Task or project<input type="search" value=${query.text} onInput=${narrow("text")} /></label>
      <label>State<select value=${query.stage} onChange=${narrow("stage")}><option value="">All</option>
        ${STAGES.map(stage => html`<option value=${stage}>${sentence(stage)}</option>`)}</select></label>
      ${total > PAGE && html`<span class="buttons">
        <button disabled=${!query.offset} onClick=${() => turn(-1)}>Previous</button>
        <button disabled=${query.offset + PAGE >= total} onClick=${() => turn(1)}>Next</button></span>`}
    </section>
    ${found && html`<section class="card">
      ${total > 0 && html`<p class="soft">${count(query.offset + 1)} to ${count(Math.min(query.offset + PAGE, total))} of ${count(total)}</p>`}
      <${Table} columns=${["Task", "State", "Progress", "Left", "Deadline", "Actions"]}
        rows=${found.all("found").map(taskRow)} empty="No tasks." /></section>`}
    <${Transfers} />`;
}
