// The forms that add a project or an account manager.
import { _ } from "../language.js";
import { Field, Form, html, useEffect, useState } from "../parts.js";
import { call, callAndWait } from "../rpc.js";

/** @import { Reply } from "../rpc.js" */

/** @typedef {{ url: string, config: Reply }} Site */

/** @param {string} url */
const withScheme = url => (url.includes("://") ? url.trim() : `https://${url.trim()}`);

/**
 * The address that a project names for itself, unless that would replace a typed HTTPS one with HTTP.
 * @param {string} named
 * @param {string} typed
 */
const noWeaker = (named, typed) =>
  named && (/^https:/i.test(named) || !/^https:/i.test(typed)) ? named : typed;

/** @param {{ list: string, focus?: boolean }} properties */
const Address = ({ list, focus }) => html`
  <${Field} label=${_("Address")} name="url" inputmode="url" list=${list} focus=${focus} />
`;

/** @param {Site} properties */
function Account({ url, config }) {
  const [way, setWay] = useState("lookup_account");
  const terms = config.text("terms_of_use");
  const creating = way === "create_account";
  const closed =
    config.flag("account_creation_disabled") || config.flag("client_account_creation_disabled");
  /** @param {Record<string, string>} fields */
  async function attach(fields) {
    const account = {
      ...fields,
      password: encodeURIComponent(fields.password ?? ""),
      url: noWeaker(config.text("web_rpc_url_base"), url),
    };
    const authenticator =
      fields.key?.trim() ?? (await callAndWait(way, account)).text("authenticator");
    await callAndWait("project_attach", {
      project_url: noWeaker(config.text("master_url"), url),
      project_name: config.text("name"),
      authenticator,
    });
    location.hash = "overview";
  }
  return html`
    <h2>
      ${config.text("name")}
      <small>${url}</small>
    </h2>
    <${Form} submit=${attach} button=${_("Add the project")}>
      <label>
        ${_("Account")}
        <select
          id="way"
          value=${way}
          onChange=${(/** @type {ControlEvent} */ event) => setWay(event.currentTarget.value)}
        >
          <option value="lookup_account">${_("I have an account")}</option>
          <option value="create_account" disabled=${closed}>${_("Create an account")}</option>
          <option value="key">${_("I have an account key")}</option>
        </select>
      </label>
      ${way === "key"
        ? html`
            <${Field} key="key" label=${_("Account key")} name="key" autocomplete="off" />
          `
        : html`
            <${Field}
              focus
              label=${config.flag("uses_username") ? _("User name") : _("E-mail address")}
              name="email_addr"
              autocomplete="username"
            />
            <${Field}
              label=${_("Password")}
              name="password"
              type="password"
              autocomplete=${creating ? "new-password" : "off"}
              minlength=${creating ? config.number("min_passwd_length") : 0}
            />
          `}
      ${creating &&
      html`
        <${Field} label=${_("Name to show")} name="user_name" />
      `}
      ${creating &&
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
    <//>
  `;
}

export function Add() {
  const [site, setSite] = useState(/** @type {Site | null} */ (null));
  const [catalogue, setCatalogue] = useState(/** @type {Reply | null} */ (null));
  useEffect(() => {
    call("get_all_projects_list").then(setCatalogue, () => setCatalogue(null));
  }, []);
  /** @param {Record<string, string>} fields */
  async function look(fields) {
    const url = withScheme(fields.url);
    setSite({ url, config: await callAndWait("get_project_config", { url }) });
  }
  /** @param {Record<string, string>} fields */
  async function join(fields) {
    await callAndWait("acct_mgr_rpc", { ...fields, url: withScheme(fields.url) });
    location.hash = "projects";
  }
  return html`
    <div class="columns">
      <section class="card" id="project">
        ${site
          ? html`
              <${Account} ...${site} />
              <p><button onClick=${() => setSite(null)}>${_("Choose another")}</button></p>
            `
          : html`
              <h2>${_("A project")}</h2>
              <${Form} submit=${look} button=${_("Continue")}>
                <${Address} list="all-project" focus />
              <//>
            `}
      </section>
      <section class="card" id="manager">
        <h2>${_("An account manager")}</h2>
        <${Form} submit=${join} button=${_("Use the account manager")}>
          <${Address} list="all-account_manager" />
          <${Field} label=${_("Name or e-mail address")} name="name" />
          <${Field} label=${_("Password")} name="password" type="password" autocomplete="off" />
        <//>
      </section>
    </div>
    ${["project", "account_manager"].map(
      kind => html`
        <datalist id="all-${kind}">
          ${catalogue?.all(kind).map(
            entry => html`
              <option value=${entry.text("url")}>${entry.text("name")}</option>
            `,
          )}
        </datalist>
      `,
    )}
  `;
}
