// The table of views. Each is a file in views/, and is shown when the address names its key.
import { _ } from "./language.js";
import { Add } from "./views/add.js";
import { Hosts } from "./views/hosts.js";
import { Log } from "./views/log.js";
import { Notices } from "./views/notices.js";
import { Overview } from "./views/overview.js";
import { Plots } from "./views/plots.js";
import { Projects } from "./views/projects.js";
import { Settings } from "./views/settings.js";
import { Tasks } from "./views/tasks.js";
import { Why } from "./views/why.js";

/**
 * @typedef {object} View
 * @property {string} title
 * @property {(properties: { parameters: URLSearchParams }) => Markup} Component
 * @property {string} [under] A view that is not in the navigation names the one it belongs to.
 */

/** @type {Record<string, View>} */
export const VIEWS = {
  overview: { title: _("Overview"), Component: Overview },
  tasks: { title: _("Tasks"), Component: Tasks },
  projects: { title: _("Projects"), Component: Projects },
  why: { title: _("Why"), Component: Why },
  plots: { title: _("Plots"), Component: Plots },
  notices: { title: _("Notices"), Component: Notices },
  log: { title: _("Log"), Component: Log },
  settings: { title: _("Settings"), Component: Settings },
  hosts: { title: _("Hosts"), Component: Hosts },
  add: { title: _("Add a project"), Component: Add, under: "projects" },
};
