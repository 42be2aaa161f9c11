// The page's entry point: the login form, the navigation, and what is said over every view.
import { ChosenHost } from "./chosen_host.js";
import { useSilence } from "./connection.js";
import { _, capitalised, clock } from "./language.js";
import { Field, Form, act, html, useEffect, useRef, useState } from "./parts.js";
import { guardPresses } from "./presses.js";
import { chosenHost, currentRoute, linkTo, linkToHost } from "./route.js";
import { isLoggedIn, logIn, logOut, wasLoggedOut } from "./rpc.js";
import { VIEWS } from "./views.js";

const TOAST_MILLISECONDS = 4000;
const FAILURE_MILLISECONDS = 15000;

/**
 * Renders again at each window event of this kind, and gives the last one's detail.
 * @param {string} kind
 * @returns {[any, (detail: any) => void]}
 */
function useEvent(kind) {
  const [detail, setDetail] = useState();
  useEffect(() => {
    addEventListener(kind, event => setDetail(/** @type {CustomEvent} */ (event).detail ?? {}));
  }, []);
  return [detail, setDetail];
}

const Brand = () => html`
  <span class="brand">
    <img src="/page/icon.svg" alt="" />
    Gleaner
  </span>
`;

function Login() {
  const cause = _(
    "Gleaner has been restarted, or the login has run out. Log in to go on where you were.",
  );
  const hint = _(
    "It is in gui_rpc_auth.cfg in the data directory. Or run {command}, which logs you in.",
    { command: "boinccmd --web" },
  );
  return html`
    <main class="login card">
      <h1><${Brand} /></h1>
      ${wasLoggedOut() &&
      html`
        <p role="alert">${cause}</p>
      `}
      <${Form} submit=${logIn} button=${_("Log in")}>
        <${Field}
          focus
          label=${_("Password")}
          name="password"
          type="password"
          autocomplete="current-password"
        />
      <//>
      <p class="soft">${hint}</p>
    </main>
  `;
}

/** @param {{ name: string }} properties The view that is shown. */
function Navigation({ name }) {
  const current = VIEWS[name].under ?? name;
  const links = Object.entries(VIEWS)
    .filter(([, view]) => !view.under)
    .map(
      ([key, view]) => html`
        <a
          href=${linkToHost(key === "hosts" ? "" : chosenHost, key)}
          aria-current=${key === current ? "page" : null}
        >
          ${view.title}
        </a>
      `,
    );
  return html`
    <nav>${links}</nav>
  `;
}

/** @param {{ name: string }} properties The view that is shown. */
function Tabs({ name }) {
  const parent = VIEWS[name].under ?? name;
  const links = Object.entries(VIEWS)
    .filter(([key, view]) => view.tab && (view.under ?? key) === parent)
    .map(
      ([key, view]) => html`
        <a href=${linkTo(key)} aria-current=${key === name ? "page" : null}>${view.tab}</a>
      `,
    );
  return (
    VIEWS[name].tab &&
    html`
      <nav class="tabs" aria-label=${VIEWS[parent].title}>${links}</nav>
    `
  );
}

/** @param {{ trouble?: string }} properties Why the view could not be loaded. */
function Frame({ trouble }) {
  const { view, parameters } = currentRoute();
  const name = Object.hasOwn(VIEWS, view) ? view : "overview";
  const { title, Component } = VIEWS[name];
  const heading = useRef(/** @type {HTMLElement?} */ (null));
  const silentSince = useSilence();
  useEffect(() => {
    document.title = [title, chosenHost, "Gleaner"].filter(Boolean).join(" · ");
    scrollTo(0, 0);
    if (!heading.current?.parentNode?.contains(document.activeElement)) {
      heading.current?.focus({ preventScroll: true });
    }
  }, [name]);
  const warning = silentSince
    ? _(
        "Gleaner does not answer. It may have stopped, and this page shows how things stood at {time}.",
        { time: clock(silentSince) },
      )
    : trouble;
  return html`
    ${warning &&
    html`
      <p class="banner" role="alert">${capitalised(warning)}</p>
    `}
    <header>
      <${Brand} />
      <${Navigation} name=${name} />
      <button onClick=${() => act(logOut)}>${_("Log out")}</button>
    </header>
    <main class=${warning ? "stale" : ""}>
      ${chosenHost &&
      name !== "hosts" &&
      html`
        <${ChosenHost} view=${name} />
      `}
      <h1 ref=${heading} tabindex="-1">${title}</h1>
      <${Tabs} name=${name} />
      <${Component} parameters=${parameters} />
    </main>
  `;
}

/** The link from boinccmd --web ends in #code=..., which logs in once. */
async function logInByCode() {
  const code = location.hash.match(/^#code=(\w+)$/)?.[1];
  if (code) {
    history.replaceState(null, "", "/");
    await act(() => logIn({ code }));
  }
}

function Toast() {
  const [toast, setToast] = useEvent("toast");
  useEffect(() => {
    const timer = setTimeout(setToast, toast?.failed ? FAILURE_MILLISECONDS : TOAST_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [toast]);
  const classes = toast?.failed ? "toast card bad" : "toast card";
  return html`
    <div role="status">
      ${toast?.text &&
      html`
        <p class=${classes}>${capitalised(toast.text)}</p>
      `}
    </div>
  `;
}

function App() {
  useEvent("login");
  const [route] = useEvent("hashchange");
  const [trouble] = useEvent("trouble");
  useEffect(() => {
    logInByCode();
  }, [route]);
  return html`
    ${isLoggedIn()
      ? html`
          <${Frame} trouble=${trouble} />
        `
      : html`
          <${Login} />
        `}
    <${Toast} />
  `;
}

guardPresses();
preact.render(
  html`
    <${App} />
  `,
  document.body,
);
