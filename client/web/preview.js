// Shows what the emulator expects of a change, before the user saves it.
import { _, count, decimal, ngettext, percent } from "./language.js";
import { Table, html, messageOf, useEffect, useState } from "./parts.js";
import { callAndWait } from "./rpc.js";

/** @import { Fields } from "./rpc.js" */

const DAYS = 10;
const QUICK_SECONDS = 0.5;
const SLOW_SECONDS = 3;

/**
 * The part of what sched_sim --json prints that is shown here.
 * @typedef {object} Emulation
 * @property {number} idle
 * @property {{ name: string, flops: number }[]} resources
 * @property {EmulatedProject[]} projects
 */

/**
 * @typedef {object} EmulatedProject
 * @property {string} name
 * @property {Record<string, number>} used Seconds, by resource.
 * @property {number} rpcs
 * @property {number} jobs_finished
 * @property {number} deadlines_missed
 */

/** @typedef {{ days?: number, runs?: Emulation[], failure?: string }} Outcome */

/** @type {(run: Emulation, figureOf: (project: EmulatedProject) => number) => number} */
const total = (run, figureOf) => run.projects.reduce((sum, project) => sum + figureOf(project), 0);

/**
 * A project's part of all the work, in which a device counts by its speed.
 * @param {Emulation} run
 * @param {string} name
 */
function partOf(run, name) {
  /** @param {EmulatedProject} project */
  const workOf = project =>
    run.resources.reduce(
      (sum, resource) => sum + resource.flops * (project.used[resource.name] ?? 0),
      0,
    );
  const own = total(run, project => (project.name === name ? workOf(project) : 0));
  return own / (total(run, workOf) || 1);
}

/**
 * @param {Emulation[]} runs Without the change, and with it.
 * @param {number} days
 */
function rowsOf(runs, days) {
  /** @type {(label: string, figureOf: (run: Emulation) => string) => string[]} */
  const row = (label, figureOf) => [label, label, ...runs.map(figureOf)];
  return [
    ...runs[0].projects.map(({ name }) =>
      row(_("Work for {project}", { project: name }), run => percent(partOf(run, name))),
    ),
    row(_("Tasks finished a day"), run => decimal(total(run, each => each.jobs_finished) / days)),
    row(_("Tasks that miss their deadline"), run =>
      count(total(run, each => each.deadlines_missed)),
    ),
    row(_("Time with nothing to do"), run => percent(run.idle)),
    row(_("Requests to projects a day"), run => decimal(total(run, each => each.rpcs) / days)),
  ];
}

/**
 * @param {Fields} change
 * @param {number} days
 * @param {AbortSignal} signal
 * @returns {Promise<Outcome>}
 */
async function emulate(change, days, signal) {
  const reply = await callAndWait("preview_change", { ...change, days }, signal);
  if (reply.has("failure")) {
    return { failure: reply.text("failure") };
  }
  return { days, runs: [reply.text("before"), reply.text("after")].map(text => JSON.parse(text)) };
}

/**
 * Ten days show deadlines and turns that one does not. But they take long to emulate for a host that
 * runs very many tasks, so one day is shown meanwhile, and is all that such a host needs.
 * @param {Fields} change
 * @param {(outcome: Outcome) => void} show
 * @param {AbortSignal} signal
 */
async function forecast(change, show, signal) {
  const began = performance.now();
  const short = await emulate(change, 1, signal);
  const seconds = (performance.now() - began) / 1000;
  if (seconds > QUICK_SECONDS || short.failure) {
    show(short);
  }
  if (seconds < SLOW_SECONDS && !short.failure) {
    const long = await emulate(change, DAYS, signal);
    show(long.failure ? short : long);
  }
}

/** @param {{ outcome: Outcome }} properties */
function Forecast({ outcome: { days, runs, failure } }) {
  if (failure) {
    return html`
      <p class="soft">${_("There is no forecast: {cause}", { cause: failure })}</p>
    `;
  }
  if (!runs || !days) {
    return html`
      <p class="soft">${_("Working out what this would do…")}</p>
    `;
  }
  return html`
    <p>
      ${ngettext(
        "What the emulator expects of the next {count} day",
        "What the emulator expects of the next {count} days",
        days,
      )}
    </p>
    <${Table} columns=${["", _("As it is"), _("With the change")]} rows=${rowsOf(runs, days)} />
  `;
}

/**
 * @typedef {object} PreviewProperties
 * @property {Fields} change What preview_change is asked.
 * @property {() => void} save
 * @property {() => void} cancel
 * @property {(cause: string) => void} refuse Is called if the daemon would not take the change.
 */

/** @param {PreviewProperties} properties */
export function Preview({ change, save, cancel, refuse }) {
  const [outcome, setOutcome] = useState(/** @type {Outcome} */ ({}));
  useEffect(() => {
    const ended = new AbortController();
    setOutcome({});
    forecast(change, setOutcome, ended.signal).catch(
      error => ended.signal.aborted || refuse(messageOf(error)),
    );
    return () => ended.abort();
  }, [JSON.stringify(change)]);
  return html`
    <div class="preview stack" role="group" aria-label=${_("Not saved yet")}>
      <div class="buttons">
        <b>${_("Not saved yet")}</b>
        <button class="primary" onClick=${save}>${_("Save")}</button>
        <button onClick=${cancel}>${_("Cancel")}</button>
      </div>
      <div aria-live="polite"><${Forecast} outcome=${outcome} /></div>
    </div>
  `;
}
