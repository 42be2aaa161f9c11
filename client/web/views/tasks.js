// The view of the tasks on hand, a screenful at a time. Several can be chosen and acted on at once.
import { _, date, duration, ngettext } from "../language.js";
import {
  Button,
  Choice,
  Pager,
  Progress,
  Search,
  Table,
  html,
  reorderScreenful,
  screenfulOf,
  useEffect,
  useLive,
  useState,
} from "../parts.js";
import { changeParameters, linkTo } from "../route.js";
import { call } from "../rpc.js";
import { OUTCOMES, Order, STAGES, State, TaskLink } from "../task_parts.js";

/** @import { Fields, Reply } from "../rpc.js" */
/** @import { TaskName } from "../task_parts.js" */

const FOUND_MOST = 1000; // in one reply
const VERBS = [
  "suspend",
  "suspend_at_checkpoint",
  "resume",
  "run_next",
  "run_in_turn",
  "raise_time_limit",
  "raise_disk_limit",
  "abort",
];
const COLUMNS = [
  { label: _("Task"), sort: "name" },
  { label: _("Project"), sort: "project" },
  { label: _("State"), sort: "stage" },
  { label: _("Progress"), sort: "progress" },
  { label: _("Left"), sort: "remaining", isFigure: true },
  { label: _("Deadline"), sort: "deadline", isFigure: true },
  { label: _("Actions") },
];

/** @param {Reply} found */
function nameOf(found) {
  const task = found.one("result");
  return { projectUrl: task.text("project_url"), name: task.text("name") };
}

/** @param {TaskName} task */
const keyOf = task => `${task.projectUrl} ${task.name}`;

/**
 * The tasks that the user has chosen, on whichever page of the list.
 * @param {string} filter They are forgotten when it changes, since they may no longer be shown.
 */
function useSelection(filter) {
  const [chosen, setChosen] = useState(/** @type {Map<string, TaskName>} */ (new Map()));
  const clear = () => setChosen(new Map());
  useEffect(clear, [filter]);
  /**
   * @param {TaskName[]} tasks
   * @param {boolean} isChosen
   */
  function choose(tasks, isChosen) {
    setChosen(before => {
      const after = new Map(before);
      tasks.forEach(task => (isChosen ? after.set(keyOf(task), task) : after.delete(keyOf(task))));
      return after;
    });
  }
  /** @type {(tasks: TaskName[], label: string) => Markup} */
  const checkbox = (tasks, label) => html`
    <input
      type="checkbox"
      data-repeats
      aria-label=${label}
      checked=${tasks.every(task => chosen.has(keyOf(task)))}
      onChange=${(/** @type {ControlEvent} */ event) => choose(tasks, event.currentTarget.checked)}
    />
  `;
  return { tasks: [...chosen.values()], choose, clear, checkbox };
}

/** @typedef {ReturnType<typeof useSelection>} Selection */

/**
 * @param {Reply} found
 * @param {Selection} selection
 */
function taskRow(found, selection) {
  const task = found.one("result");
  const id = nameOf(found);
  const hasEnded = found.flag("ended");
  const part = hasEnded ? 1 : task.one("active_task").number("fraction_done");
  const verbs = hasEnded ? [] : [found.flag("suspended") ? "resume" : "suspend", "abort"];
  return [
    keyOf(id),
    selection.checkbox([id], _("Choose {name}", { name: id.name })),
    html`
      <${TaskLink} project=${id.projectUrl} name=${id.name} />
    `,
    found.text("project"),
    html`
      <${State}
        task=${found}
        note=${found.flag("suspended") ? "" : found.one("reason").text("text")}
      />
    `,
    found.has("cause")
      ? "–"
      : html`
          <${Progress} part=${part} />
        `,
    hasEnded ? "–" : duration(task.number("estimated_cpu_time_remaining")),
    date(task.number("report_deadline")),
    html`
      <span class="buttons">
        ${verbs.map(
          verb => html`
            <${Order} verb=${verb} tasks=${[id]} />
          `,
        )}
      </span>
    `,
  ];
}

/** @param {Fields} query */
async function findAll(query) {
  /** @type {TaskName[]} */
  const tasks = [];
  for (;;) {
    const reply = await call("find_results", { ...query, offset: tasks.length, limit: FOUND_MOST });
    const found = reply.all("found");
    tasks.push(...found.map(nameOf));
    if (found.length < FOUND_MOST) {
      return tasks;
    }
  }
}

/** @param {{ selection: Selection, query: Fields, total: number }} properties */
function ChosenTasks({ selection, query, total }) {
  const { tasks } = selection;
  const chooseAll = async () => selection.choose(await findAll(query), true);
  return (
    tasks.length > 0 &&
    html`
      <section class="card selection stack" aria-label=${_("The chosen tasks")}>
        <div class="buttons">
          <b>${ngettext("{count} task is chosen", "{count} tasks are chosen", tasks.length)}</b>
          ${tasks.length < total &&
          html`
            <${Button} work=${chooseAll}>
              ${ngettext("Choose {count} task", "Choose all {count} tasks", total)}
            <//>
          `}
          <button onClick=${selection.clear}>${_("Choose none")}</button>
        </div>
        <div class="buttons">
          ${VERBS.map(
            verb => html`
              <${Order} verb=${verb} tasks=${tasks} />
            `,
          )}
        </div>
      </section>
    `
  );
}

/**
 * Failed tasks are soon reported and no longer on hand, so that choice leads to the finished ones.
 * @param {string} stage
 * @param {string} text
 */
function chooseStage(stage, text) {
  if (stage === "failure") {
    location.hash = linkTo("finished", { outcome: stage, text });
  } else {
    changeParameters({ stage, page: 0 });
  }
}

/** @param {{ parameters: URLSearchParams }} properties */
export function Tasks({ parameters }) {
  const query = { ...screenfulOf(parameters), stage: parameters.get("stage") ?? "" };
  const reply = useLive(() => call("find_results", query), 2, [String(parameters)]);
  const selection = useSelection(`${query.stage} ${query.text}`);
  const found = reply?.all("found") ?? [];
  const total = reply?.number("count") ?? 0;
  const heading = selection.checkbox(found.map(nameOf), _("Choose all on this page"));
  return html`
    <section class="controls">
      <${Search} label=${_("Task or project")} parameters=${parameters} />
      <${Choice}
        label=${_("State")}
        options=${{ "": _("All"), ...STAGES, failure: OUTCOMES.failure }}
        value=${query.stage}
        choose=${(/** @type {string} */ stage) => chooseStage(stage, query.text)}
      />
      ${reply &&
      html`
        <${Pager} offset=${query.offset} total=${total} />
      `}
    </section>
    <${ChosenTasks} selection=${selection} query=${query} total=${total} />
    ${reply &&
    html`
      <section class="card">
        <${Table}
          columns=${[{ label: "", heading }, ...COLUMNS]}
          rows=${found.map(each => taskRow(each, selection))}
          empty=${_("No tasks.")}
          order=${query}
          reorder=${reorderScreenful}
        />
      </section>
    `}
  `;
}
