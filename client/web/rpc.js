// Calls the daemon's GUI RPC operations over HTTP, and keeps the login token. Every request of the
// page goes through callHere().
import { _ } from "./language.js";
import { chosenHost } from "./route.js";

/** @typedef {Record<string, unknown>} Fields The children of a request's element. */

const IN_PROGRESS = -204;
const POLL_MILLISECONDS = 200;
const TIMEOUT_MILLISECONDS = 60000;

export const isLoggedIn = () => Boolean(sessionStorage.token);

/** @param {string} token */
function setToken(token) {
  sessionStorage.token = token;
  dispatchEvent(new Event("login"));
}

/**
 * An operation's element as XML. A field that is a list is repeated.
 * @param {string} operation
 * @param {Fields} fields
 */
export function encode(operation, fields) {
  const request = document.implementation.createDocument(null, operation);
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat()) {
      request.documentElement.appendChild(request.createElement(name)).textContent = String(value);
    }
  }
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
    setToken("");
    throw new Error(_("The login has ended"));
  }
  if (reply.has("error")) {
    const detail = reply.one("error").text("error_msg");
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
 * Starts an operation that contacts a server, and calls its _poll operation until that has the
 * outcome.
 * @param {string} operation
 * @param {Fields} fields
 */
export async function callAndWait(operation, fields) {
  await call(operation, fields);
  for (;;) {
    const reply = await call(`${operation}_poll`);
    const code = reply.number("error_num");
    if (!code) {
      return reply;
    }
    if (code !== IN_PROGRESS) {
      const text = reply.text("error_msg") || reply.text("message");
      throw new Error(text || _("Error {code}", { code }));
    }
    await new Promise(resolve => setTimeout(resolve, POLL_MILLISECONDS));
  }
}

/** @param {Fields} proof The password, or the code of a link from boinccmd --web. */
export async function logIn(proof) {
  setToken((await callHere("page_log_in", proof)).text("token"));
}

export const logOut = () => callHere("page_log_out").finally(() => setToken(""));
