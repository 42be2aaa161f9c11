// Has the daemon contact a project, and waits to learn how that went.
import { _ } from "./language.js";
import { announce, projectTitle } from "./parts.js";
import { call, pause } from "./rpc.js";

/** @import { Reply } from "./rpc.js" */

const PATIENCE_MILLISECONDS = 30000;

/** @param {string} url */
const withoutScheme = url => url.toLowerCase().replace(/^\w+:\/\/|\/+$/g, "");

/** @param {string} url */
async function findProject(url) {
  const projects = (await call("get_project_status")).all("project");
  return projects.find(project => withoutScheme(project.text("master_url")) === withoutScheme(url));
}

/** @param {Reply} [project] */
const lastContact = project =>
  Math.max(project?.number("last_rpc_time") ?? 0, project?.number("failure_time") ?? 0);

/**
 * Resolves to the project once a contact with it has ended, or to nothing if that takes too long.
 * @param {string} url
 * @param {() => Promise<unknown>} begin Makes the daemon contact it.
 * @param {AbortSignal} [signal]
 */
export async function awaitContact(url, begin, signal) {
  const before = lastContact(await findProject(url));
  signal?.throwIfAborted();
  await begin();
  announce("changed");
  for (const end = Date.now() + PATIENCE_MILLISECONDS; Date.now() < end; ) {
    await pause(signal);
    const project = await findProject(url);
    signal?.throwIfAborted();
    if (lastContact(project) > before) {
      return project;
    }
  }
  return undefined;
}

/**
 * Resolves to what the user is to be told, or fails as the contact did.
 * @param {string} url
 */
export async function updateProject(url) {
  const project = await awaitContact(url, () => call("project_update", { project_url: url }));
  if (project?.has("failure")) {
    throw new Error(project.text("failure"));
  }
  return project
    ? _("{project} has answered", { project: projectTitle(project) })
    : _("The project has not answered yet");
}
