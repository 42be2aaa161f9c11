// The view of the attached projects and the account manager.
import { _, count, wholePercent } from "../language.js";
import { Action, act, html, projectTitle, useLive } from "../parts.js";
import { call, callAndWait } from "../rpc.js";

/** @import { Reply } from "../rpc.js" */

/** @param {Reply} project */
function factsOf(project) {
  return [
    [_("Account"), project.text("user_name") || "–"],
    [_("Credit"), count(project.number("user_total_credit"))],
    [_("From this host"), count(project.number("host_total_credit"))],
    [_("Finished"), count(project.number("njobs_success"))],
    [_("Failed"), count(project.number("njobs_error"))],
  ];
}

/** @param {{ project: Reply, shares: number }} properties */
function Project({ project, shares }) {
  const title = projectTitle(project);
  const fields = { project_url: project.text("master_url") };
  const suspended = project.flag("suspended_via_gui");
  const full = project.flag("dont_request_more_work");
  const share = project.number("resource_share");
  const own = project.number("user_share") >= 0;
  /**
   * @param {string} verb
   * @param {string} label
   * @param {string} [question]
   */
  const button = (verb, label, question) => html`
    <${Action} operation="project_${verb}" fields=${fields} of=${title} question=${question}>
      ${label}
    <//>
  `;
  /** @param {string} value */
  const setShare = value =>
    act(
      () => call("set_project_share", { ...fields, share: value || "default" }),
      _("Share saved"),
    );
  return html`
    <section class="card">
      <h2>
        ${title}
        <small>${fields.project_url}</small>
        ${(suspended || full) &&
        html`
          <span class="badge">${suspended ? _("Suspended") : _("No new tasks")}</span>
        `}
      </h2>
      <dl>
        ${factsOf(project).map(
          ([name, value]) => html`
            <div>
              <dt>${name}</dt>
              <dd>${value}</dd>
            </div>
          `,
        )}
      </dl>
      <div class="controls">
        <label>
          ${_("Share")}${shares > 0 && ` (${wholePercent(share / shares)})`}
          <input
            key=${share}
            type="number"
            min="0"
            step="any"
            defaultValue=${share}
            onChange=${(/** @type {ControlEvent} */ event) =>
              event.currentTarget.reportValidity() && setShare(event.currentTarget.value)}
          />
        </label>
        ${own &&
        html`
          <button onClick=${() => setShare("")}>${_("Use the project's share")}</button>
        `}
        ${button("update", _("Update"))}
        ${suspended ? button("resume", _("Resume")) : button("suspend", _("Suspend"))}
        ${full
          ? button("allowmorework", _("Allow new tasks"))
          : button("nomorework", _("No new tasks"))}
        ${button(
          "reset",
          _("Reset"),
          _("Reset {project}? Its tasks are lost.", { project: title }),
        )}
        ${button(
          "detach",
          _("Remove"),
          _("Remove {project}? Its tasks are lost.", { project: title }),
        )}
      </div>
    </section>
  `;
}

/** @param {{ manager: Reply }} properties */
const Manager = ({ manager }) => html`
  <section class="card">
    <h2>
      ${manager.text("acct_mgr_name")}
      <small>${manager.text("acct_mgr_url")}</small>
      <span class="badge">${_("Account manager")}</span>
    </h2>
    <span class="buttons">
      <button
        onClick=${() =>
          act(() => callAndWait("acct_mgr_rpc", { use_config_file: 1 }), _("Synchronised"))}
      >
        ${_("Synchronise")}
      </button>
      <${Action}
        operation="acct_mgr_rpc"
        fields=${{ url: "" }}
        question=${_("Stop using the account manager? Its projects stay.")}
      >
        ${_("Leave")}
      <//>
    </span>
  </section>
`;

export function Projects() {
  const data = useLive(() => Promise.all([call("get_project_status"), call("acct_mgr_info")]));
  const projects = data?.[0].all("project") ?? [];
  const shares = projects.reduce((sum, project) => sum + project.number("resource_share"), 0);
  return html`
    <p><a class="button primary" href="#add">${_("Add a project or an account manager")}</a></p>
    ${data?.[1].text("acct_mgr_url") &&
    html`
      <${Manager} manager=${data[1]} />
    `}
    ${projects.map(
      project => html`
        <${Project} key=${project.text("master_url")} project=${project} shares=${shares} />
      `,
    )}
  `;
}
