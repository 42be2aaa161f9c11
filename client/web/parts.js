// The hooks and components that the views share. Preact inserts every value as text, never as HTML.
//
// In a template, space that holds a line break is dropped, and the formatter may break any line. So
// sentences are put together in strings, and style.css keeps neighbouring elements apart.
import { N_, _, count, percent } from "./language.js";
import { changeParameters } from "./route.js";
import { call } from "./rpc.js";

/** @import { Fields, Reply } from "./rpc.js" */

export const html = htm.bind(preact.h);
export const { useEffect, useRef, useState } = preactHooks;

export const PAGE_SIZE = 50;

/** @param {Reply} project */
export const projectTitle = project => project.text("project_name") || project.text("master_url");

/** @param {unknown} error */
export const messageOf = error => (error instanceof Error ? error.message : String(error));

/**
 * Sends the window an event: "changed" makes every view load again, and app.js shows a "toast" and
 * a "trouble".
 * @param {string} kind
 * @param {unknown} [detail]
 */
export const announce = (kind, detail) => dispatchEvent(new CustomEvent(kind, { detail }));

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
      const [outcome] = await Promise.allSettled([load()]);
      if (mine !== turn) {
        return;
      }
      if (outcome.status === "fulfilled") {
        setData(outcome.value);
      }
      announce("trouble", outcome.status === "rejected" ? messageOf(outcome.reason) : "");
      if (!document.hidden) {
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
 * @param {() => Promise<unknown>} work If it resolves to a text, that is shown and not `success`.
 */
export async function act(work, success = "") {
  try {
    const outcome = await work();
    announce("toast", { text: typeof outcome === "string" ? outcome : success });
  } catch (error) {
    announce("toast", { text: messageOf(error), failed: true });
  }
  announce("changed");
}

/**
 * @typedef {object} ButtonProperties
 * @property {string} [question] Is asked first, for what is hard to undo.
 * @property {string} [of] What it acts on, for a screen reader.
 * @property {Markup} children
 */

/**
 * A button that does one thing at a time.
 * @param {ButtonProperties & { work: () => Promise<unknown> }} properties
 */
export function Button({ work, question, of, children }) {
  const [busy, setBusy] = useState(false);
  async function press() {
    if (!busy && (!question || confirm(question))) {
      setBusy(true);
      await act(work);
      setBusy(false);
    }
  }
  return html`
    <button
      type="button"
      class=${question ? "danger" : ""}
      aria-busy=${busy}
      aria-label=${of && `${children}: ${of}`}
      onClick=${press}
    >
      ${children}
    </button>
  `;
}

/**
 * A button for one operation.
 * @param {ButtonProperties & { operation: string, fields?: Fields }} properties
 */
export function Action({ operation, fields, ...rest }) {
  return html`
    <${Button} work=${() => call(operation, fields)} ...${rest} />
  `;
}

/**
 * @typedef {object} FormProperties
 * @property {(fields: Fields, signal: AbortSignal) => unknown} submit The form shows what it throws.
 *   The signal tells it that the user has cancelled.
 * @property {string} button
 * @property {{ label: string, run: () => void }} [wayOut] A second button, which also cancels.
 * @property {Markup} children
 */

/** @param {FormProperties} properties */
export function Form({ submit, button, wayOut, children }) {
  const [attempt, setAttempt] = useState(/** @type {AbortController?} */ (null));
  const [error, setError] = useState("");
  /** @param {Event & { currentTarget: HTMLFormElement }} event */
  async function onSubmit(event) {
    event.preventDefault();
    if (attempt) {
      return;
    }
    const form = event.currentTarget;
    const mine = new AbortController();
    setAttempt(mine);
    setError("");
    try {
      await submit(Object.fromEntries(new FormData(form)), mine.signal);
    } catch (failure) {
      if (!mine.signal.aborted && form.isConnected) {
        setError(messageOf(failure));
      } else if (!mine.signal.aborted) {
        announce("toast", { text: messageOf(failure), failed: true });
      }
    }
    setAttempt(current => (current === mine ? null : current));
    announce("changed");
  }
  function cancel() {
    attempt?.abort();
    setAttempt(null);
  }
  function leave() {
    cancel();
    wayOut?.run();
  }
  return html`
    <form class="stack" onSubmit=${onSubmit}>
      ${children}
      ${error &&
      html`
        <p class="bad" role="alert">${error}</p>
      `}
      <div class="buttons">
        <button class="primary" aria-busy=${Boolean(attempt)}>
          ${attempt ? _("Working…") : button}
        </button>
        ${wayOut &&
        html`
          <button type="button" onClick=${leave}>${wayOut.label}</button>
        `}
        ${attempt &&
        html`
          <button type="button" class="late" onClick=${cancel}>${_("Cancel")}</button>
        `}
      </div>
    </form>
  `;
}

/** @param {{ label: string, focus?: boolean }} properties Any others go to the input. */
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
 * A search whose text is the parameter "text" of the view's address.
 * @param {{ label: string, parameters: URLSearchParams }} properties
 */
export function Search({ label, parameters }) {
  /** @param {ControlEvent} event */
  const onInput = event => changeParameters({ text: event.currentTarget.value, page: 0 });
  return html`
    <label>
      ${label}
      <input type="search" value=${parameters.get("text") ?? ""} onInput=${onInput} />
    </label>
  `;
}

/**
 * @typedef {object} ChoiceProperties
 * @property {string} label
 * @property {Record<string, string>} options The label of each value.
 * @property {string} value
 * @property {(value: string) => unknown} choose
 */

/** @param {ChoiceProperties} properties */
export function Choice({ label, options, value, choose }) {
  /** @param {ControlEvent} event */
  const onChange = event => choose(event.currentTarget.value);
  const choices = Object.entries(options).map(
    ([key, text]) => html`
      <option value=${key}>${text}</option>
    `,
  );
  return html`
    <label>
      ${label}
      <select value=${value} onChange=${onChange}>
        ${choices}
      </select>
    </label>
  `;
}

/** @typedef {{ sort: string, descending: number }} Order An empty `sort` is the list's own order. */
/** @typedef {{ label: string, sort?: string, heading?: Markup, isFigure?: boolean }} Column */

/**
 * @typedef {object} TableProperties
 * @property {(string | Column)[]} columns
 * @property {Markup[][]} rows Each is a key, and then the cells.
 * @property {string} [empty] What is said if there is no row.
 * @property {Order} [order]
 * @property {(order: Order) => void} [reorder] With it, a column that has a `sort` can be sorted by.
 */

/** @param {{ column: Column, order?: Order, reorder?: (order: Order) => void }} properties */
function Heading({ column, order, reorder }) {
  const { label, sort, heading } = column;
  if (!sort || !reorder) {
    return html`
      <th scope="col">${heading ?? label}</th>
    `;
  }
  const direction = order?.descending ? "descending" : "ascending";
  const state = order?.sort === sort ? direction : undefined;
  const press = () => reorder({ sort, descending: Number(state === "ascending") });
  return html`
    <th scope="col" aria-sort=${state}>
      <button class="sort" data-repeats onClick=${press}>${label}</button>
    </th>
  `;
}

/**
 * On a phone each row becomes a card, whose cells are named by their column.
 * @param {TableProperties} properties
 */
export function Table({ columns, rows, empty, order, reorder }) {
  if (!rows.length) {
    return html`
      <p class="soft">${empty}</p>
    `;
  }
  /** @type {Column[]} */
  const all = columns.map(column => (typeof column === "string" ? { label: column } : column));
  const headings = all.map(
    column => html`
      <${Heading} column=${column} order=${order} reorder=${reorder} />
    `,
  );
  /** @param {Markup[]} row */
  function rowOf([key, ...cells]) {
    const own = cells.map(
      (cell, i) => html`
        <td data-column=${all[i].label} class=${all[i].isFigure ? "figure" : undefined}>${cell}</td>
      `,
    );
    return html`
      <tr key=${key}>${own}</tr>
    `;
  }
  return html`
    <table class="rows">
      <thead><tr data-label=${reorder && _("Sort by")}>${headings}</tr></thead>
      <tbody>${rows.map(rowOf)}</tbody>
    </table>
  `;
}

const collator = new Intl.Collator(undefined, { numeric: true });

/**
 * Sorts a list that the page holds whole.
 * @template T
 * @param {T[]} items
 * @param {Order} order
 * @param {(item: T, sort: string) => string | number} keyOf
 */
export function sorted(items, order, keyOf) {
  if (!order.sort) {
    return items;
  }
  const keyed = items.map(item => ({ item, key: keyOf(item, order.sort) }));
  keyed.sort(({ key: a }, { key: b }) =>
    typeof a === "string" ? collator.compare(a, String(b)) : a - Number(b),
  );
  return (order.descending ? keyed.reverse() : keyed).map(({ item }) => item);
}

/**
 * The search, the order and the part of a long list that the view's address asks for.
 * @param {URLSearchParams} parameters
 */
export function screenfulOf(parameters) {
  const page = Math.max(0, Math.floor(Number(parameters.get("page"))) || 0);
  return {
    text: parameters.get("text") ?? "",
    sort: parameters.get("sort") ?? "",
    descending: Number(parameters.has("descending")),
    offset: page * PAGE_SIZE,
    limit: PAGE_SIZE,
  };
}

/** @param {Order} order */
export const reorderScreenful = order => changeParameters({ ...order, page: 0 });

/** @param {{ offset: number, total: number }} properties */
export function Pager({ offset, total }) {
  const page = offset / PAGE_SIZE;
  const lastPage = Math.max(0, Math.ceil(total / PAGE_SIZE) - 1);
  useEffect(() => {
    if (page > lastPage) {
      changeParameters({ page: lastPage });
    }
  }, [page, lastPage]);
  /** @type {(label: string, wanted: number) => Markup} */
  const turn = (label, wanted) => html`
    <button
      data-repeats
      disabled=${wanted < 0 || wanted > lastPage}
      onClick=${() => changeParameters({ page: wanted })}
    >
      ${label}
    </button>
  `;
  const range = { first: count(offset + 1), last: count(Math.min(offset + PAGE_SIZE, total)) };
  return (
    total > 0 &&
    html`
      <div class="buttons pager">
        <span class="soft">
          ${_("{first} to {last} of {all}", { ...range, all: count(total) })}
        </span>
        ${lastPage > 0 && [turn(_("Previous"), page - 1), turn(_("Next"), page + 1)]}
      </div>
    `
  );
}

/** @param {{ part: number }} properties */
export const Progress = ({ part }) => html`
  <span class="progress">
    <progress value=${part} aria-label=${_("Progress")} />
    ${percent(part)}
  </span>
`;

/** @param {{ facts: [string, Markup][] }} properties A fact with no value is left out. */
export function Facts({ facts }) {
  const known = facts.filter(([, value]) => value);
  return html`
    <dl>
      ${known.map(
        ([name, value]) => html`
          <div>
            <dt>${name}</dt>
            <dd>${value}</dd>
          </div>
        `,
      )}
    </dl>
  `;
}

/**
 * Plain text in which web addresses are links.
 * @param {{ text: string }} properties
 */
export function Linked({ text }) {
  const parts = text.split(/(https?:\/\/[^\s<>"()]*[^\s<>"().,:;!?])/);
  return parts.map((part, i) =>
    i % 2
      ? html`
          <a href=${part} target="_blank" rel="noreferrer">${part}</a>
        `
      : part,
  );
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
      cause: _(part.text("cause")),
      share: part.number("seconds") / elapsed,
    }))
    .filter(part => part.share >= 0.0005);
  const bar = parts.map(
    part => html`
      <span class=${part.state} style=${{ flexGrow: 100 * part.share }} />
    `,
  );
  const legend = parts.map(
    ({ state, cause, share }) => html`
      <li>
        <i class=${state} />
        ${_(STATES[state], { part: percent(share), cause })}
      </li>
    `,
  );
  return html`
    <div class="bar" aria-hidden="true">${bar}</div>
    <ul class="legend">
      ${legend}
    </ul>
  `;
}
