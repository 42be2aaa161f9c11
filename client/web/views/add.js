// The forms that add a project or an account manager.
import { awaitContact } from "../contact.js";
import { _ } from "../language.js";
import { Choice, Field, Form, announce, html, useEffect, useState } from "../parts.js";
import { currentRoute, linkTo } from "../route.js";
import { call, callAndWait } from "../rpc.js";

/** @import { Fields, Reply } from "../rpc.js" */
/** @typedef {{ url: string, config: Reply }} Site */

/** @param {unknown} typed */
function withScheme(typed) {
  const url = String(typed).trim();
  return url.includes("://") ? url : `https://${url}`;
}

/**
 * The address that a project names for itself, unless that would replace a typed HTTPS one with HTTP.
 * @param {string} named
 * @param {string} typed
 */
const noWeaker = (named, typed) =>
  named && (/^https:/i.test(named) || !/^https:/i.test(typed)) ? named : typed;

/**
 * Goes on to a view, unless the user has gone elsewhere while the form was at work.
 * @param {string} view
 */
function goOnTo(view) {
  if (currentRoute().view === "add") {
    location.hash = linkTo(view);
  }
}

/**
 * Attaches a project and waits for its first answer. If it refuses the key, or the user cancels, it
 * is detached again.
 * @param {{ project_url: string, project_name: string, authenticator: string }} account
 * @param {AbortSignal} signal
 */
async function attach(account, signal) {
  let isNew = false;
  async function begin() {
    const before = (await call("get_project_status")).all("project").length;
    await call("project_attach", account);
    isNew = (await call("get_project_status")).all("project").length > before;
  }
  try {
    const project = await awaitContact(account.project_url, begin, signal);
    if (project?.flag("key_refused")) {
      throw new Error(_("The project does not know this account key"));
    }
    const hasAnswered = project && !project.has("failure");
    const text = hasAnswered
      ? _("The project is added")
      : _("The project is added, but has not answered yet");
    announce("toast", { text, failed: !hasAnswered });
    goOnTo(hasAnswered ? "overview" : "projects");
  } catch (error) {
    if (isNew) {
      await call("project_detach", { project_url: account.project_url });
    }
    throw error;
  }
}

/** @param {{ config: Reply, isNew: boolean }} properties */
function LoginFields({ config, isNew }) {
  const terms = config.text("terms_of_use");
  const login = config.flag("uses_username") ? _("User name") : _("E-mail address");
  return html`
    <${Field} focus label=${login} name="email_addr" autocomplete="username" />
    <${Field}
      label=${_("Password")}
      name="password"
      type="password"
      autocomplete=${isNew ? "new-password" : "off"}
      minlength=${isNew ? config.number("min_passwd_length") : 0}
    />
    ${isNew &&
    html`
      <${Field} label=${_("Name to show")} name="user_name" />
    `}
    ${isNew &&
    terms &&
    html`
      <pre class="terms" tabindex="0">${terms}</pre>
      <${Field}
        label=${_("I accept these terms")}
        name="consented_to_terms"
        type="checkbox"
        value="1"
      />
    `}
  `;
}

/** @param {Site & { leave: () => void }} properties */
function Account({ url, config, leave }) {
  const [way, setWay] = useState("lookup_account");
  const isClosed =
    config.flag("account_creation_disabled") || config.flag("client_account_creation_disabled");
  const ways = {
    lookup_account: _("I have an account"),
    ...(!isClosed && { create_account: _("Create an account") }),
    key: _("I have an account key"),
  };
  /**
   * @param {Fields} fields
   * @param {AbortSignal} signal
   */
  async function submit(fields, signal) {
    const login = {
      ...fields,
      password: encodeURIComponent(String(fields.password)),
      url: noWeaker(config.text("web_rpc_url_base"), url),
    };
    const authenticator =
      way === "key"
        ? String(fields.key).trim()
        : (await callAndWait(way, login, signal)).text("authenticator");
    const projectUrl = noWeaker(config.text("master_url"), url);
    await attach(
      { project_url: projectUrl, project_name: config.text("name"), authenticator },
      signal,
    );
  }
  const fields =
    way === "key"
      ? html`
          <${Field} label=${_("Account key")} name="key" autocomplete="off" />
        `
      : html`
          <${LoginFields} config=${config} isNew=${way === "create_account"} />
        `;
  return html`
    <h2>
      ${config.text("name")}
      <small>${url}</small>
    </h2>
    <${Form}
      submit=${submit}
      button=${_("Add the project")}
      wayOut=${{ label: _("Choose another"), run: leave }}
    >
      <${Choice} label=${_("Account")} options=${ways} value=${way} choose=${setWay} />
      ${fields}
    <//>
  `;
}

/** @param {{ list: string, focus?: boolean, url?: string? }} properties */
const Address = ({ list, focus, url }) => html`
  <${Field}
    label=${_("Address")}
    name="url"
    inputmode="url"
    list=${list}
    focus=${focus}
    defaultValue=${url ?? ""}
  />
`;

/** @param {{ url: string?, onManager: (url: string) => void }} properties */
function ProjectForm({ url: given, onManager }) {
  const [site, setSite] = useState(/** @type {Site?} */ (null));
  /**
   * @param {Fields} fields
   * @param {AbortSignal} signal
   */
  async function look(fields, signal) {
    const url = withScheme(fields.url);
    const config = await callAndWait("get_project_config", { url }, signal);
    if (config.flag("account_manager")) {
      onManager(url);
      throw new Error(
        _("That is an account manager, and not a project. Its address is now in the form for one."),
      );
    }
    setSite({ url, config });
  }
  if (site) {
    return html`
      <${Account} ...${site} leave=${() => setSite(null)} />
    `;
  }
  return html`
    <h2>${_("A project")}</h2>
    <${Form} submit=${look} button=${_("Continue")}>
      <p class="soft">
        ${_("Type a project's name to find it, or paste the address of its web site.")}
      </p>
      <${Address} list="all-project" focus url=${given} />
    <//>
  `;
}

/**
 * @param {Fields} fields
 * @param {AbortSignal} signal
 */
async function joinManager(fields, signal) {
  const present = await call("acct_mgr_info");
  const manager = present.text("acct_mgr_name") || present.text("acct_mgr_url");
  const question = _(
    "This host uses {manager}, and can have only one account manager. Replace it? Its projects stay.",
    { manager },
  );
  if (manager && !confirm(question)) {
    return;
  }
  try {
    await callAndWait("acct_mgr_rpc", { ...fields, url: withScheme(fields.url) }, signal);
  } finally {
    if (signal.aborted) {
      await call("acct_mgr_rpc_cancel");
    }
  }
  goOnTo("projects");
}

/** @param {{ url: string }} properties */
const ManagerForm = ({ url }) => html`
  <h2>${_("An account manager")}</h2>
  <${Form} submit=${joinManager} button=${_("Use the account manager")}>
    <p class="soft">${_("An account manager chooses and adds projects for you.")}</p>
    <${Address} key=${url} list="all-account_manager" url=${url} />
    <${Field} label=${_("Name or e-mail address")} name="name" />
    <${Field} label=${_("Password")} name="password" type="password" autocomplete="off" />
  <//>
`;

/** BOINC's list of projects and account managers, from which the address fields suggest. */
function Catalogue() {
  const [catalogue, setCatalogue] = useState(/** @type {Reply?} */ (null));
  useEffect(() => {
    call("get_all_projects_list").then(setCatalogue, () => setCatalogue(null));
  }, []);
  /** @param {Reply} entry */
  const option = entry => html`
    <option value=${entry.text("url")}>${entry.text("name")}</option>
  `;
  return ["project", "account_manager"].map(
    kind => html`
      <datalist id=${`all-${kind}`}>${catalogue?.all(kind).map(option)}</datalist>
    `,
  );
}

/** @param {{ parameters: URLSearchParams }} properties */
export function Add({ parameters }) {
  const [managerUrl, setManagerUrl] = useState("");
  return html`
    <div class="columns">
      <section class="card" id="project">
        <${ProjectForm} url=${parameters.get("url")} onManager=${setManagerUrl} />
      </section>
      <section class="card" id="manager"><${ManagerForm} url=${managerUrl} /></section>
    </div>
    <${Catalogue} />
  `;
}
