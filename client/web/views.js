// The table of views. Each is a file in views/, and is shown when the address names its key.
import { _ } from "./language.js";
import { Add } from "./views/add.js";
import { AllSettings } from "./views/all_settings.js";
import { Apps } from "./views/apps.js";
import { Finished } from "./views/finished.js";
import { Hosts } from "./views/hosts.js";
import { Hours } from "./views/hours.js";
import { Log } from "./views/log.js";
import { Notices } from "./views/notices.js";
import { Overview } from "./views/overview.js";
import { Plots } from "./views/plots.js";
import { Projects } from "./views/projects.js";
import { ProxySettings } from "./views/proxy.js";
import { Settings } from "./views/settings.js";
import { Task } from "./views/task.js";
import { Tasks } from "./views/tasks.js";
import { Transfers } from "./views/transfers.js";
import { Tuning } from "./views/tuning.js";
import { Why } from "./views/why.js";

/**
 * @typedef {object} View
 * @property {string} title
 * @property {(properties: { parameters: URLSearchParams }) => Markup} Component
 * @property {string} [under] A view that is not in the navigation names the one it belongs to.
 * @property {string} [tab] Its label among the views that belong together, if it is one of a row.
 */

/** @type {Record<string, View>} */
export const VIEWS = {
  overview: { title: _("Overview"), Component: Overview },
  tasks: { title: _("Tasks"), Component: Tasks, tab: _("On hand") },
  finished: { title: _("Tasks"), Component: Finished, under: "tasks", tab: _("Finished") },
  transfers: { title: _("Tasks"), Component: Transfers, under: "tasks", tab: _("Transfers") },
  task: { title: _("Task"), Component: Task, under: "tasks" },
  projects: { title: _("Projects"), Component: Projects },
  add: { title: _("Add a project"), Component: Add, under: "projects" },
  why: { title: _("Why"), Component: Why },
  tuning: { title: _("Tuning"), Component: Tuning },
  plots: { title: _("Plots"), Component: Plots },
  notices: { title: _("Notices"), Component: Notices },
  log: { title: _("Log"), Component: Log },
  settings: { title: _("Settings"), Component: Settings, tab: _("Your wishes") },
  hours: { title: _("Settings"), Component: Hours, under: "settings", tab: _("Hours") },
  apps: { title: _("Settings"), Component: Apps, under: "settings", tab: _("Apps") },
  proxy: { title: _("Settings"), Component: ProxySettings, under: "settings", tab: _("Proxy") },
  all_settings: {
    title: _("Settings"),
    Component: AllSettings,
    under: "settings",
    tab: _("All settings"),
  },
  hosts: { title: _("Hosts"), Component: Hosts },
};
