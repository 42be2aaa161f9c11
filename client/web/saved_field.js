// A field that is saved when it is left, or on Enter. How that went is said beside it, and stays.
import { capitalised } from "./language.js";
import { announce, html, messageOf, useEffect, useState } from "./parts.js";
import { Preview } from "./preview.js";

/** @import { Fields } from "./rpc.js" */

/** Stands for the value that holds if the user sets none. Nobody can type it. */
export const RESET = "\n";

/**
 * @typedef {object} SavedFieldProperties
 * @property {string} id
 * @property {string} label
 * @property {string} value As it holds now. That of a checkbox is "1" or "0".
 * @property {(text: string) => Promise<string>} save Resolves to what the user is to be told.
 * @property {string} [hint]
 * @property {string} [unit]
 * @property {string} [placeholder]
 * @property {boolean} [isSwitch]
 * @property {string[]} [choices]
 * @property {boolean} [disabled]
 * @property {string} [question] Is asked before a switch is turned on.
 * @property {string} [reset] The label of a button that saves RESET.
 * @property {(text: string) => Fields | null} [preview] What to show the effect of, before saving.
 */

/**
 * @typedef {object} ControlProperties
 * @property {SavedFieldProperties} field
 * @property {string} text
 * @property {boolean} isWrong
 * @property {(text: string) => void} type
 * @property {(text: string) => void} enter
 */

/** @param {ControlProperties} properties */
function Control({ field, text, isWrong, type, enter }) {
  const { id, disabled, placeholder, question } = field;
  const common = { id, disabled, "aria-invalid": isWrong, "aria-describedby": `${id}-note` };
  /** @param {ControlEvent} event */
  function onToggle({ currentTarget: box }) {
    if (box.checked && question && !confirm(question)) {
      box.checked = false;
    } else {
      enter(box.checked ? "1" : "0");
    }
  }
  /** @param {ControlEvent} event */
  const onChange = event => enter(event.currentTarget.value);
  /** @param {ControlEvent} event */
  const onInput = event => type(event.currentTarget.value);
  if (field.isSwitch) {
    return html`
      <input type="checkbox" checked=${text === "1"} onChange=${onToggle} ...${common} />
    `;
  }
  if (field.choices) {
    const options = field.choices.map(
      choice => html`
        <option>${choice}</option>
      `,
    );
    return html`
      <select value=${text} onChange=${onChange} ...${common}>
        ${options}
      </select>
    `;
  }
  return html`
    <input
      value=${text}
      placeholder=${placeholder}
      autocomplete="off"
      onInput=${onInput}
      onChange=${onChange}
      ...${common}
    />
    <span class="unit">${field.unit}</span>
  `;
}

/** @typedef {{ text: string, isSaved?: boolean }} Draft What is shown in place of the value. */
/** @typedef {{ text: string, change: Fields }} Proposal */

/** @param {SavedFieldProperties} field */
function useSaving(field) {
  const [draft, setDraft] = useState(/** @type {Draft?} */ (null));
  const [proposal, setProposal] = useState(/** @type {Proposal?} */ (null));
  const [note, setNote] = useState({ text: "", isError: false });
  useEffect(() => setDraft(current => (current?.isSaved ? null : current)), [field]);

  /** @param {string} cause */
  function refuse(cause) {
    setProposal(null);
    setNote({ text: cause, isError: true });
    if (field.isSwitch) {
      setDraft(null);
    }
  }
  /** @param {string} text */
  async function save(text) {
    setProposal(null);
    try {
      setNote({ text: await field.save(text), isError: false });
      setDraft(current => (current?.text === text ? { text, isSaved: true } : current));
      announce("changed");
    } catch (error) {
      refuse(messageOf(error));
    }
  }
  /** @param {string} text */
  function enter(text) {
    const change = field.preview?.(text);
    setDraft({ text });
    setNote({ text: "", isError: false });
    return change ? setProposal({ text, change }) : save(text);
  }
  /** @param {string} text */
  function type(text) {
    setDraft({ text });
    setProposal(null);
  }
  function cancel() {
    setDraft(null);
    setProposal(null);
  }
  return { text: draft?.text ?? field.value, proposal, note, refuse, save, enter, type, cancel };
}

/** @param {SavedFieldProperties} field */
export function SavedField(field) {
  const { id, label, hint, reset } = field;
  const { text, proposal, note, refuse, save, enter, type, cancel } = useSaving(field);
  /**
   * The button that was pressed is about to go, and must not take the focus with it.
   * @param {() => unknown} work
   */
  const thenFocus = work => () => {
    work();
    document.getElementById(id)?.focus();
  };
  return html`
    <li class="setting">
      <label for=${id}>
        ${label}
        <small>${hint}</small>
      </label>
      ${reset &&
      html`
        <button aria-label=${`${reset}: ${label}`} onClick=${thenFocus(() => enter(RESET))}>
          ${reset}
        </button>
      `}
      <span class="control">
        <${Control}
          field=${field}
          text=${text === RESET ? "" : text}
          isWrong=${note.isError}
          type=${type}
          enter=${enter}
        />
      </span>
      <p id=${`${id}-note`} class=${note.isError ? "note bad" : "note"} aria-live="polite">
        ${capitalised(note.text)}
      </p>
      ${proposal &&
      html`
        <${Preview}
          change=${proposal.change}
          refuse=${refuse}
          save=${thenFocus(() => save(proposal.text))}
          cancel=${thenFocus(cancel)}
        />
      `}
    </li>
  `;
}
