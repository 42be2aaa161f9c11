// The view of the proxy through which Gleaner reaches projects.
import { _ } from "../language.js";
import { Choice, Field, Form, announce, html, useLive, useState } from "../parts.js";
import { call } from "../rpc.js";
import { saveSettings } from "../setting.js";

/** @import { Fields, Reply } from "../rpc.js" */

const KINDS = {
  none: _("No proxy of Gleaner's own"),
  http: _("An HTTP proxy"),
  socks: _("A SOCKS 5 proxy"),
};

/** @param {{ kind: string, proxy: Reply }} properties */
function ProxyFields({ kind, proxy }) {
  const login = kind === "http" ? "http" : "socks5";
  /** @type {(label: string, name: string, attributes?: object) => Markup} */
  const field = (label, name, attributes) => html`
    <${Field}
      key=${name}
      label=${label}
      name=${name}
      autocomplete="off"
      ...${attributes}
      defaultValue=${proxy.text(name) === "0" ? "" : proxy.text(name)}
    />
  `;
  const optional = { required: false };
  return [
    field(_("Its name or address"), `${kind}_server_name`),
    field(_("Its port"), `${kind}_server_port`, { type: "number", min: 1, max: 65535 }),
    field(_("User name, if it needs one"), `${login}_user_name`, optional),
    field(_("Password, if it needs one"), `${login}_user_passwd`, {
      ...optional,
      type: "password",
    }),
    field(_("Hosts to reach without it, separated by commas"), "no_proxy", optional),
  ];
}

/** @param {{ group: Reply }} properties */
function ProxyForm({ group }) {
  const proxy = group.one("entry");
  const inForce = ["http", "socks"].find(each => proxy.flag(`use_${each}_proxy`)) ?? "none";
  const [kind, setKind] = useState(inForce);
  /**
   * A proxy in cc_config.xml wins over any other, so if there is one, that is the one to change.
   * @param {Fields} fields
   */
  async function save(fields) {
    const entry = {
      ...Object.fromEntries(proxy.children.map(child => [child.tagName, child.textContent])),
      ...fields,
      use_http_proxy: Number(kind === "http"),
      use_socks_proxy: Number(kind === "socks"),
      use_http_auth: Number(Boolean(fields.http_user_name)),
    };
    if (group.flag("in_file")) {
      // A server that the file names is used, so the other kind's must go.
      const alone = { ...entry, [kind === "http" ? "socks_server_name" : "http_server_name"]: "" };
      await saveSettings([{ name: "proxy_info", entry: kind === "none" ? [] : alone }]);
    }
    if (!group.flag("in_file") || kind === "none") {
      await call("set_proxy_settings", { proxy_info: entry });
    }
    await call("network_available");
    announce("toast", { text: _("Saved, and in force now") });
  }
  const fallback = _("Gleaner then uses the proxy that its environment names, if there is one.");
  return html`
    <section class="card narrow">
      <${Form} submit=${save} button=${_("Save")}>
        <${Choice}
          label=${_("Reach projects through")}
          options=${KINDS}
          value=${kind}
          choose=${setKind}
        />
        ${kind === "none"
          ? html`
              <p class="soft">${fallback}</p>
            `
          : html`
              <${ProxyFields} kind=${kind} proxy=${proxy} />
            `}
      <//>
    </section>
  `;
}

export function ProxySettings() {
  const groups = useLive(() => call("get_setting_groups"), 30);
  return (
    groups &&
    html`
      <${ProxyForm} group=${groups.one("proxy_info")} />
    `
  );
}
