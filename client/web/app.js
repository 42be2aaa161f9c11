// The page's entry point: the login form, the navigation, and the toasts that say how an action went.
import { ChosenHost } from "./chosen_host.js";
import { _ } from "./language.js";
import { Field, Form, act, html, useEffect, useRef, useState } from "./parts.js";
import { chosenHost, currentRoute, linkToHost } from "./route.js";
import { isLoggedIn, logIn, logOut } from "./rpc.js";
import { VIEWS } from "./views.js";

/**
 * Renders again at each window event of this kind, and gives the last one's detail.
 * @param {string} kind
 * @returns {[any, (detail: any) => void]}
 */
function useEvent(kind) {
  const [detail, setDetail] = useState();
  useEffect(
    () =>
      addEventListener(kind, event => setDetail(/** @type {CustomEvent} */ (event).detail ?? {})),
    [],
  );
  return [detail, setDetail];
}

const Brand = () => html`
  <span class="brand">
    <img src="/page/icon.svg" alt="" />
    Gleaner
  </span>
`;

const Login = () => html`
  <main class="login card">
    <h1><${Brand} /></h1>
    <${Form} submit=${logIn} button=${_("Log in")}>
      <${Field}
        focus
        label=${_("Password")}
        name="password"
        type="password"
        autocomplete="current-password"
      />
    <//>
    <p class="soft">
      ${_("It is in gui_rpc_auth.cfg in the data directory. Or run {command}, which logs you in.", {
        command: "boinccmd --web",
      })}
    </p>
  </main>
`;

/** @param {{ trouble?: string }} properties */
function Frame({ trouble }) {
  const { view, parameters } = currentRoute();
  const name = Object.hasOwn(VIEWS, view) ? view : "overview";
  const { title, Component, under } = VIEWS[name];
  const heading = useRef(/** @type {HTMLElement?} */ (null));
  useEffect(() => {
    document.title = [title, chosenHost, "Gleaner"].filter(Boolean).join(" · ");
    if (!heading.current?.parentNode?.contains(document.activeElement)) {
      heading.current?.focus({ preventScroll: true });
    }
  }, [name]);
  return html`
    <header>
      <${Brand} />
      <nav>
        ${Object.entries(VIEWS)
          .filter(([, each]) => !each.under)
          .map(
            ([key, each]) => html`
              <a
                href=${linkToHost(key === "hosts" ? "" : chosenHost, key)}
                aria-current=${key === (under ?? name) ? "page" : null}
              >
                ${each.title}
              </a>
            `,
          )}
      </nav>
      <button onClick=${() => act(logOut)}>${_("Log out")}</button>
    </header>
    <main>
      ${chosenHost &&
      name !== "hosts" &&
      html`
        <${ChosenHost} />
      `}
      <h1 ref=${heading} tabindex="-1">${title}</h1>
      ${trouble &&
      html`
        <p class="card bad" role="alert">${trouble}</p>
      `}
      <${Component} parameters=${parameters} />
    </main>
  `;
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
  const [route] = useEvent("hashchange");
  const [trouble] = useEvent("trouble");
  const [toast, setToast] = useEvent("toast");
  useEffect(() => {
    logInByCode();
  }, [route]);
  useEffect(() => {
    const timer = setTimeout(setToast, toast?.failed ? 15000 : 3000);
    return () => clearTimeout(timer);
  }, [toast]);
  return html`
    ${isLoggedIn()
      ? html`
          <${Frame} trouble=${trouble} />
        `
      : html`
          <${Login} />
        `}
    <div role="status">
      ${toast?.text &&
      html`
        <p class="toast card ${toast.failed ? "bad" : ""}">${toast.text}</p>
      `}
    </div>
  `;
}

preact.render(
  html`
    <${App} />
  `,
  document.body,
);
