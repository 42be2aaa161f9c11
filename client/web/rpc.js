// Calls the daemon's GUI RPC operations over HTTP, and keeps the login token.
import { _ } from "./language.js";

const IN_PROGRESS = -204;

export const isLoggedIn = () => Boolean(sessionStorage.token);

function setToken(token) {
  sessionStorage.token = token;
  dispatchEvent(new Event("login"));
}

function encode(operation, fields) {
  const request = document.implementation.createDocument(null, "boinc_gui_rpc_request");
  const element = request.documentElement.appendChild(request.createElement(operation));
  for (const [name, value] of Object.entries(fields))
    element.appendChild(request.createElement(name)).textContent = value;
  return new XMLSerializer().serializeToString(request);
}

// An element of a reply. Its methods look only at its own children.
class Reply {
  constructor(element) { this.children = element ? [...element.children] : []; }
  find(name) { return this.children.find(child => child.tagName === name); }
  has(name) { return Boolean(this.find(name)); }
  text(name) { return this.find(name)?.textContent.trim() ?? ""; }
  number(name) { return Number(this.text(name)); }
  flag(name) { return this.has(name) && this.text(name) !== "0"; }
  one(name) { return new Reply(this.find(name)); }
  elements(name) { return this.children.filter(child => child.tagName === name); }
  all(name) { return this.elements(name).map(child => new Reply(child)); }
  texts(name) { return this.elements(name).map(child => child.textContent.trim()); }
}

function post(body) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", "/page/rpc");
    request.setRequestHeader("Authorization", `Bearer ${sessionStorage.token ?? ""}`);
    request.timeout = 60000;
    request.onload = () => request.responseXML
      ? resolve(new Reply(request.responseXML.documentElement))
      : reject(new Error(request.status === 200 ? _("The reply cannot be read") : request.responseText));
    request.onerror = request.ontimeout = () => reject(new Error(_("Gleaner does not answer")));
    request.send(body);
  });
}

// Resolves to the reply's first element, or to the reply if that has no children.
export async function call(operation, fields = {}) {
  const reply = await post(encode(operation, fields));
  if (reply.has("unauthorized")) {
    setToken("");
    throw new Error(_("The login has ended"));
  }
  if (reply.has("error"))
    throw new Error(reply.one("error").text("error_msg") || reply.text("translated_error") || reply.text("error"));
  return reply.children[0]?.children.length ? new Reply(reply.children[0]) : reply;
}

// Starts an operation that contacts a server, and calls its _poll operation until that has the outcome.
export async function callAndWait(operation, fields) {
  await call(operation, fields);
  for (;;) {
    const reply = await call(`${operation}_poll`), code = reply.number("error_num");
    if (!code)
      return reply;
    if (code !== IN_PROGRESS)
      throw new Error(reply.text("error_msg") || reply.text("message") || _("Error {code}", { code }));
    await new Promise(resolve => setTimeout(resolve, 200));
  }
}

export async function logIn(proof) {
  setToken((await call("page_log_in", proof)).text("token"));
}

export const logOut = () => call("page_log_out").finally(() => setToken(""));
