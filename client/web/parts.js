// The hooks and components that the views share. Preact inserts every value as text, never as HTML.
import { N_, _, date, ngettext, percent } from "./language.js";
import { call } from "./rpc.js";

/** @import { Fields, Reply } from "./rpc.js" */

export const html = htm.bind(preact.h);
export const { useEffect, useRef, useState } = preactHooks;

/** @param {Reply} project */
export const projectTitle = project => project.text("project_name") || project.text("master_url");

const ABORTED = 6;

/** @param {Reply} task */
export const failure = task =>
  task.number("state") === ABORTED
    ? _("Aborted")
    : task.number("exit_status")
      ? _("Failed ({status})", { status: task.text("exit_status") })
      : "";

/** @param {unknown} error */
export const messageOf = error => (error instanceof Error ? error.message : String(error));

/**
 * @param {string} kind
 * @param {unknown} [detail]
 */
const announce = (kind, detail) => dispatchEvent(new CustomEvent(kind, { detail }));

/**
 * The latest result of `load`, which runs every `seconds` while the page is visible, after each
 * action, and when one of `inputs` changes.
 * @template T
 * @param {() => Promise<T>} load
 * @param {unknown[]} inputs
 */
export function useLive(load, seconds = 2, inputs = []) {
  const [data, setData] = useState(/** @type {T?} */ (null));
  useEffect(() => {
    let timer = 0;
    let turn = 0;
    async function refresh() {
      const mine = ++turn;
      clearTimeout(timer);
      try {
        const fresh = await load();
        if (mine === turn) {
          setData(fresh);
        }
        announce("trouble", "");
      } catch (error) {
        announce("trouble", messageOf(error));
      }
      if (mine === turn && !document.hidden) {
        timer = setTimeout(refresh, seconds * 1000);
      }
    }
    const listeners = new AbortController();
    addEventListener("changed", refresh, { signal: listeners.signal });
    document.addEventListener("visibilitychange", refresh, { signal: listeners.signal });
    refresh();
    return () => {
      turn++;
      clearTimeout(timer);
      listeners.abort();
    };
  }, inputs);
  return data;
}

/**
 * Runs something that changes the daemon, and says how it went.
 * @param {() => Promise<unknown>} work
 */
export async function act(work, success = "") {
  try {
    await work();
    announce("toast", { text: success });
  } catch (error) {
    announce("toast", { text: messageOf(error), failed: true });
  }
  announce("changed");
}

/**
 * A button for one operation. With `question`, it asks first.
 * @param {{ operation: string, fields?: Fields, question?: string, of?: string, children: Markup }} properties
 */
export function Action({ operation, fields, question, of, children }) {
  const press = () => (!question || confirm(question)) && act(() => call(operation, fields));
  return html`
    <button
      type="button"
      class=${question ? "danger" : ""}
      onClick=${press}
      aria-label=${of && `${children}: ${of}`}
    >
      ${children}
    </button>
  `;
}

/**
 * A form that passes its fields to `submit`, and shows the error if that throws.
 * @param {{ submit: (fields: Fields) => unknown, button: string, children: Markup }} properties
 */
export function Form({ submit, button, children }) {
  const [state, setState] = useState(/** @type {{ busy?: boolean, error?: string }} */ ({}));
  /** @param {Event & { currentTarget: HTMLFormElement }} event */
  async function onSubmit(event) {
    event.preventDefault();
    if (state.busy) {
      return;
    }
    setState({ busy: true });
    try {
      await submit(Object.fromEntries(new FormData(event.currentTarget)));
      setState({});
      announce("changed");
    } catch (error) {
      setState({ error: messageOf(error) });
    }
  }
  return html`
    <form class="stack" onSubmit=${onSubmit}>
      ${children}
      ${state.error &&
      html`
        <p class="bad" role="alert">${state.error}</p>
      `}
      <button class="primary" aria-busy=${state.busy}>
        ${state.busy ? _("Working…") : button}
      </button>
    </form>
  `;
}

/** @param {{ label: string, focus?: boolean }} properties */
export function Field({ label, focus, ...attributes }) {
  const input = useRef(/** @type {HTMLElement?} */ (null));
  useEffect(() => {
    if (focus) {
      input.current?.focus();
    }
  }, []);
  return html`
    <label>
      ${label}
      <input ref=${input} required autocapitalize="none" ...${attributes} />
    </label>
  `;
}

/**
 * On a phone each row becomes a card, whose cells are named by their column.
 * @param {{ columns: string[], rows: Markup[][], empty?: string }} properties
 */
export const Table = ({ columns, rows, empty }) =>
  !rows.length
    ? html`
        <p class="soft">${empty}</p>
      `
    : html`
        <table class="rows">
          <thead>
            <tr>
              ${columns.map(
                column => html`
                  <th scope="col">${column}</th>
                `,
              )}
            </tr>
          </thead>
          <tbody>
            ${rows.map(
              ([key, ...cells]) => html`
                <tr key=${key}>
                  ${cells.map(
                    (cell, i) => html`
                      <td data-column=${columns[i]}>${cell}</td>
                    `,
                  )}
                </tr>
              `,
            )}
          </tbody>
        </table>
      `;

/** @param {{ part: number }} properties */
export const Progress = ({ part }) => html`
  <span class="progress">
    <progress value=${part} aria-label=${_("Progress")} />
    ${percent(part)}
  </span>
`;

/** @param {{ reason: Reply }} properties */
export function Reason({ reason }) {
  const tasks = reason.texts("task");
  const until = reason.number("until");
  const about = [
    reason.text("subject"),
    reason.text("project"),
    tasks.length > 1 ? ngettext("{count} task", "{count} tasks", tasks.length) : tasks[0],
  ].filter(Boolean);
  return html`
    <li>
      <b>${about.join(", ")}:</b>
      ${" "}${reason.text("text")}${until > 0 && `, ${_("until {date}", { date: date(until) })}`}
      ${reason.text("command") &&
      html`
        <br />
        <code>boinccmd ${reason.text("command")}</code>
      `}
    </li>
  `;
}

/** @type {Record<string, string>} */
const STATES = {
  busy: N_("{part} busy"),
  initial_idle: N_("{part} initial idle"),
  starved: N_("{part} starved"),
  waiting: N_("{part} waiting ({cause})"),
  suspended: N_("{part} suspended ({cause})"),
};

/**
 * A bar and legend for the parts of its time that a device spent busy, idle or suspended.
 * @param {{ device: Reply, elapsed: number }} properties
 */
export function DeviceTime({ device, elapsed }) {
  const parts = device
    .all("time")
    .map(part => ({
      state: part.text("state"),
      cause: part.text("cause"),
      share: part.number("seconds") / elapsed,
    }))
    .filter(part => part.share >= 0.0005);
  return html`
    <div class="bar" aria-hidden="true">
      ${parts.map(
        part => html`
          <span class=${part.state} style=${{ flexGrow: 100 * part.share }} />
        `,
      )}
    </div>
    <ul class="legend">
      ${parts.map(
        part => html`
          <li>
            <i class=${part.state} />
            ${_(STATES[part.state], { part: percent(part.share), cause: _(part.cause) })}
          </li>
        `,
      )}
    </ul>
  `;
}
