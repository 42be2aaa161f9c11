// The view of the attached projects and the account manager.
import { updateProject } from "../contact.js";
import { DECIMAL_MARK, _, capitalised, count, date, editable, wholePercent } from "../language.js";
import {
  Action,
  Button,
  Facts,
  Field,
  Form,
  Linked,
  html,
  projectTitle,
  useLive,
} from "../parts.js";
import { failureTimes } from "../reasons.js";
import { linkTo } from "../route.js";
import { call, callAndWait } from "../rpc.js";
import { RESET, SavedField } from "../saved_field.js";

/** @import { Fields, Reply } from "../rpc.js" */

/**
 * @param {Reply} project
 * @returns {[string, Markup][]}
 */
function factsOf(project) {
  /** @type {(name: string, outcome: string) => Markup} */
  function tasks(name, outcome) {
    const address = linkTo("finished", { project: project.text("master_url"), outcome });
    return project.number(name)
      ? html`
          <a href=${address}>${count(project.number(name))}</a>
        `
      : count(0);
  }
  const reached = project.number("last_rpc_time");
  const lastAnswer = reached ? date(reached) : "–";
  return [
    [_("Account"), project.text("user_name") || "–"],
    [_("Credit"), count(project.number("user_total_credit"))],
    [_("From this host"), count(project.number("host_total_credit"))],
    [_("Finished"), tasks("njobs_success", "success")],
    [_("Failed"), tasks("njobs_error", "failure")],
    [
      _("Last answer"),
      project.flag("scheduler_rpc_in_progress") ? _("Contacting it now…") : lastAnswer,
    ],
  ];
}

/** @param {{ project: Reply, manager: string }} properties */
function Badges({ project, manager }) {
  const badges = [
    project.flag("attached_via_acct_mgr") && _("Managed by {manager}", { manager }),
    project.flag("ended") && _("The project has ended"),
    project.flag("suspended_via_gui") && _("Suspended"),
    project.flag("dont_request_more_work") && _("No new tasks"),
  ];
  return html`
    <span class="badges">
      ${badges.map(
        text =>
          text &&
          html`
            <span class="badge">${text}</span>
          `,
      )}
    </span>
  `;
}

/** @param {{ project: Reply }} properties */
function Failure({ project }) {
  const nextTry = project.number("min_rpc_time");
  const times = failureTimes(
    project.number("failure_time"),
    nextTry > Date.now() / 1000 ? nextTry : 0,
  );
  const address = linkTo("add", { url: project.text("master_url") });
  return (
    project.has("failure") &&
    html`
      <div class="reason">
        <div class="bad">
          <${Linked} text=${capitalised(project.text("failure"))} />
          <small>${times}</small>
        </div>
        ${project.flag("key_refused") &&
        html`
          <a class="button" href=${address}>${_("Log in to it again")}</a>
        `}
      </div>
    `
  );
}

/** @param {{ project: Reply, shares: number }} properties */
function Share({ project, shares }) {
  const url = project.text("master_url");
  const share = project.number("resource_share");
  /** @param {string} text */
  const changeTo = text => ({
    project_url: url,
    share: text === RESET || !text.trim() ? "default" : text,
    decimal_mark: DECIMAL_MARK,
  });
  /** @param {string} text */
  async function save(text) {
    await call("set_project_share", changeTo(text));
    return _("Saved, and in force now");
  }
  const hint = share
    ? _("{part} of all shares. With 0, it gets only the time that other projects leave", {
        part: wholePercent(share / shares),
      })
    : _("It gets only the time that other projects leave");
  return html`
    <ul class="plain">
      <${SavedField}
        id=${`share-${url}`}
        label=${_("Share")}
        hint=${hint}
        value=${editable(share)}
        save=${save}
        preview=${changeTo}
        reset=${project.has("user_share") && project.number("user_share") >= 0
          ? _("Use the project's share")
          : undefined}
      />
    </ul>
  `;
}

/** @param {{ project: Reply }} properties */
function Controls({ project }) {
  const title = projectTitle(project);
  const url = project.text("master_url");
  /** @type {(verb: string, label: string, question?: string) => Markup} */
  const button = (verb, label, question) => html`
    <${Action}
      operation=${`project_${verb}`}
      fields=${{ project_url: url }}
      of=${title}
      question=${question}
    >
      ${label}
    <//>
  `;
  const allow = project.flag("detach_when_done") ? "dont_detach_when_done" : "allowmorework";
  const buttons = [
    html`
      <${Button} work=${() => updateProject(url)} of=${title}>${_("Update")}<//>
    `,
    project.flag("suspended_via_gui")
      ? button("resume", _("Resume"))
      : button("suspend", _("Suspend")),
    project.flag("dont_request_more_work")
      ? button(allow, _("Allow new tasks"))
      : button("nomorework", _("No new tasks")),
    button("reset", _("Reset"), _("Reset {project}? Its tasks are lost.", { project: title })),
    project.flag("attached_via_acct_mgr")
      ? html`
          <small>${_("To remove it, use the account manager's web site.")}</small>
        `
      : button(
          "detach",
          _("Remove"),
          _("Remove {project}? Its tasks are lost.", { project: title }),
        ),
  ];
  return html`
    <div class="buttons">${buttons}</div>
  `;
}

/** @param {{ project: Reply, shares: number, manager: string }} properties */
const Project = ({ project, shares, manager }) => html`
  <section class="card stack">
    <h2>
      ${projectTitle(project)}
      <small>${project.text("master_url")}</small>
      <${Badges} project=${project} manager=${manager} />
    </h2>
    <${Controls} project=${project} />
    <${Failure} project=${project} />
    <${Facts} facts=${factsOf(project)} />
    <${Share} project=${project} shares=${shares} />
  </section>
`;

/** @param {{ url: string }} properties */
function ManagerLogin({ url }) {
  /** @type {(fields: Fields, signal: AbortSignal) => Promise<unknown>} */
  const logIn = (fields, signal) => callAndWait("acct_mgr_rpc", { ...fields, url }, signal);
  return html`
    <${Form} submit=${logIn} button=${_("Log in")}>
      <${Field} label=${_("Name or e-mail address")} name="name" />
      <${Field} label=${_("Password")} name="password" type="password" autocomplete="off" />
    <//>
  `;
}

/** @param {{ manager: Reply }} properties */
function Manager({ manager }) {
  const url = manager.text("acct_mgr_url");
  async function synchronise() {
    await callAndWait("acct_mgr_rpc", { use_config_file: 1 });
    return _("Synchronised");
  }
  const question = _("Stop using the account manager? Its projects stay.");
  return html`
    <section class="card stack">
      <h2>
        ${manager.text("acct_mgr_name")}
        <small>${url}</small>
        <span class="badge">${_("Account manager")}</span>
      </h2>
      ${!manager.flag("have_credentials") &&
      html`
        <${ManagerLogin} url=${url} />
      `}
      <span class="buttons">
        <${Button} work=${synchronise}>${_("Synchronise")}<//>
        <${Action} operation="acct_mgr_rpc" fields=${{ url: "" }} question=${question}>
          ${_("Leave")}
        <//>
      </span>
    </section>
  `;
}

export function Projects() {
  const data = useLive(() => Promise.all([call("get_project_status"), call("acct_mgr_info")]));
  const projects = data?.[0].all("project") ?? [];
  const manager = data?.[1];
  const managerName = manager?.text("acct_mgr_name") || manager?.text("acct_mgr_url");
  const shares = projects.reduce((sum, project) => sum + project.number("resource_share"), 0);
  return html`
    <p>
      <a class="button primary" href=${linkTo("add")}>
        ${_("Add a project or an account manager")}
      </a>
    </p>
    ${manager?.text("acct_mgr_url") &&
    html`
      <${Manager} manager=${manager} />
    `}
    ${projects.map(
      project => html`
        <${Project}
          key=${project.text("master_url")}
          project=${project}
          shares=${shares}
          manager=${managerName}
        />
      `,
    )}
  `;
}
