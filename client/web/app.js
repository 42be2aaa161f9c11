// The page's entry point: the login form, the navigation, and the toasts that say how an action went.
import { Add } from "./add.js";
import { _ } from "./language.js";
import { Log, Notices } from "./messages.js";
import { Overview, Why } from "./overview.js";
import { Field, Form, act, html, useEffect, useRef, useState } from "./parts.js";
import { Plots } from "./plots.js";
import { Projects } from "./projects.js";
import { isLoggedIn, logIn, logOut } from "./rpc.js";
import { Settings } from "./settings.js";
import { Tasks } from "./tasks.js";

const VIEWS = {
  overview: [_("Overview"), Overview], tasks: [_("Tasks"), Tasks], projects: [_("Projects"), Projects],
  why: [_("Why"), Why], plots: [_("Plots"), Plots],
  notices: [_("Notices"), Notices], log: [_("Log"), Log], settings: [_("Settings"), Settings],
  add: [_("Add a project"), Add],
};

// Renders again at each window event of this kind, and gives the last one's detail.
function useEvent(kind) {
  const [detail, setDetail] = useState();
  useEffect(() => addEventListener(kind, event => setDetail(event.detail ?? {})), []);
  return [detail, setDetail];
}

const Brand = () => html`<span class="brand"><img src="/page/icon.svg" alt="" /> Gleaner</span>`;

const Login = () => html`<main class="login card"><h1><${Brand} /></h1>
  <${Form} submit=${logIn} button=${_("Log in")}>
    <${Field} focus label=${_("Password")} name="password" type="password" autocomplete="current-password" />
  <//>
  <p class="soft">${_("It is in gui_rpc_auth.cfg in the data directory. Or run {command}, which logs you in.",
    { command: html`<code>boinccmd --web</code>` })}</p>
</main>`;

function Frame({ trouble }) {
  const name = Object.hasOwn(VIEWS, location.hash.slice(1)) ? location.hash.slice(1) : "overview";
  const [title, View] = VIEWS[name], heading = useRef();
  useEffect(() => {
    document.title = `${title} · Gleaner`;
    if (!heading.current.parentNode.contains(document.activeElement))
      heading.current.focus({ preventScroll: true });
  }, [name]);
  return html`
    <header><${Brand} />
      <nav>${Object.entries(VIEWS).filter(([key]) => key !== "add").map(([key, [label]]) =>
        html`<a href="#${key}" aria-current=${key === name ? "page" : null}>${label}</a>`)}</nav>
      <button onClick=${() => act(logOut)}>${_("Log out")}</button>
    </header>
    <main><h1 ref=${heading} tabindex="-1">${title}</h1>
      ${trouble && html`<p class="card bad" role="alert">${trouble}</p>`}
      <${View} />
    </main>`;
}

// The link from boinccmd --web ends in #code=..., which logs in once.
async function logInByCode() {
  const code = location.hash.match(/^#code=(\w+)$/)?.[1];
  if (code) {
    history.replaceState(null, "", "/");
    await act(() => logIn({ code }));
  }
}

function App() {
  useEvent("login");
  const [route] = useEvent("hashchange"), [trouble] = useEvent("trouble");
  const [toast, setToast] = useEvent("toast");
  useEffect(() => { logInByCode(); }, [route]);
  useEffect(() => {
    const timer = setTimeout(setToast, toast?.failed ? 15000 : 3000);
    return () => clearTimeout(timer);
  }, [toast]);
  return html`${isLoggedIn() ? html`<${Frame} trouble=${trouble} />` : html`<${Login} />`}
    <div role="status">${toast?.text && html`<p class="toast card ${toast.failed ? "bad" : ""}">${toast.text}</p>`}</div>`;
}

preact.render(html`<${App} />`, document.body);
