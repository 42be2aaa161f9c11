// Calls the daemon's GUI RPC operations over HTTP, and keeps the login token. Every request of the
// page goes through callHere().
import { _ } from "./language.js";
import { chosenHost } from "./route.js";

/** @typedef {Record<string, unknown>} Fields The children of a request's element.
 * An object nests, and an array repeats. */

const IN_PROGRESS = -204;
const POLL_MILLISECONDS = 200;
const TIMEOUT_MILLISECONDS = 60000;

export const isLoggedIn = () => Boolean(sessionStorage.token);

/** Whether the daemon ended the last login, as it does when it is restarted. */
export const wasLoggedOut = () => Boolean(sessionStorage.refused);

/** @param {string} token */
function setToken(token, refused = false) {
  sessionStorage.token = token;
  sessionStorage.refused = refused ? "yes" : "";
  dispatchEvent(new Event("login"));
}

/**
 * @param {Element} parent
 * @param {Fields} fields
 */
function addFields(parent, fields) {
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat()) {
      const child = parent.appendChild(parent.ownerDocument.createElement(name));
      if (typeof value === "object") {
        addFields(child, /** @type {Fields} */ (value));
      } else {
        child.textContent = String(value);
      }
    }
  }
}

/**
 * An operation's element as XML.
 * @param {string} operation
 * @param {Fields} fields
 */
export function encode(operation, fields) {
  const request = document.implementation.createDocument(null, operation);
  addFields(request.documentElement, fields);
  return new XMLSerializer().serializeToString(request);
}

/** An element of a reply. Its methods look only at its own children. */
export class Reply {
  /** @param {Element} [element] */
  constructor(element) {
    this.children = element ? [...element.children] : [];
  }

  /** @param {string} name */
  find(name) {
    return this.children.find(child => child.tagName === name);
  }

  /** @param {string} name */
  has(name) {
    return Boolean(this.find(name));
  }

  /** @param {string} name */
  text(name) {
    return this.find(name)?.textContent.trim() ?? "";
  }

  /** @param {string} name */
  number(name) {
    return Number(this.text(name));
  }

  /** @param {string} name */
  flag(name) {
    return this.has(name) && this.text(name) !== "0";
  }

  /** @param {string} name */
  one(name) {
    return new Reply(this.find(name));
  }

  /** @param {string} name */
  elements(name) {
    return this.children.filter(child => child.tagName === name);
  }

  /** @param {string} name */
  all(name) {
    return this.elements(name).map(child => new Reply(child));
  }

  /** @param {string} name */
  texts(name) {
    return this.elements(name).map(child => child.textContent.trim());
  }
}

/**
 * @param {string} body
 * @returns {Promise<Reply>}
 */
function post(body) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", "/page/rpc");
    request.setRequestHeader("Authorization", `Bearer ${sessionStorage.token ?? ""}`);
    request.timeout = TIMEOUT_MILLISECONDS;
    request.onload = () => {
      if (request.responseXML) {
        resolve(new Reply(request.responseXML.documentElement));
      } else if (request.status === 200) {
        reject(new Error(_("The reply cannot be read")));
      } else {
        reject(new Error(request.responseText));
      }
    };
    request.onerror = request.ontimeout = () => reject(new Error(_("Gleaner does not answer")));
    request.send(body);
  });
}

/** @param {Reply} outcome What a server, or the daemon in its place, has said of a failure. */
function errorTextOf(outcome) {
  const text = outcome.text("error_msg") || outcome.text("message");
  return (
    text || _("The server has refused, with error {code}", { code: outcome.text("error_num") })
  );
}

/**
 * Calls the daemon that serves the page. Resolves to the reply's first element, or to the reply if
 * that has no children.
 * @param {string} operation
 * @param {Fields} fields
 */
export async function callHere(operation, fields = {}) {
  const reply = await post(
    `<boinc_gui_rpc_request>${encode(operation, fields)}</boinc_gui_rpc_request>`,
  );
  if (reply.has("unauthorized")) {
    if (isLoggedIn()) {
      setToken("", true);
    }
    throw new Error(_("The login has ended"));
  }
  if (reply.has("error")) {
    const error = reply.one("error");
    const detail = error.children.length ? error.text("explanation") || errorTextOf(error) : "";
    throw new Error(detail || reply.text("translated_error") || reply.text("error"));
  }
  return reply.children[0]?.children.length ? new Reply(reply.children[0]) : reply;
}

/**
 * The same for the host that the page shows. The daemon passes the call on to another host.
 * @param {string} operation
 * @param {Fields} fields
 */
export const call = (operation, fields = {}) =>
  chosenHost
    ? callHere("call_host", { address: chosenHost, request: encode(operation, fields) })
    : callHere(operation, fields);

/**
 * Waits between two looks at something that the daemon is doing.
 * @param {AbortSignal} [signal] Makes it throw, if the user has cancelled meanwhile.
 */
export async function pause(signal) {
  await new Promise(resolve => setTimeout(resolve, POLL_MILLISECONDS));
  signal?.throwIfAborted();
}

/**
 * Starts an operation that takes a while, and calls its _poll operation until that has the outcome.
 * @param {string} operation
 * @param {Fields} fields
 * @param {AbortSignal} [signal]
 */
export async function callAndWait(operation, fields, signal) {
  await call(operation, fields);
  for (;;) {
    const reply = await call(`${operation}_poll`);
    const code = reply.number("error_num");
    signal?.throwIfAborted();
    if (!code) {
      return reply;
    }
    if (code !== IN_PROGRESS) {
      throw new Error(reply.text("explanation") || errorTextOf(reply));
    }
    await pause(signal);
  }
}

/** @param {Fields} proof The password, or the code of a link from boinccmd --web. */
export async function logIn(proof) {
  setToken((await callHere("page_log_in", proof)).text("token"));
}

export const logOut = () => callHere("page_log_out").finally(() => setToken(""));
