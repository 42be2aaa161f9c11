// A plot of figures by day. A pointer, a finger or the arrow keys pick the day whose values are shown.
import { _, compact, day, decimal, month } from "./language.js";
import { html, useEffect, useRef } from "./parts.js";

/**
 * @typedef {object} Line
 * @property {string} label
 * @property {string} [colour]
 * @property {[number[], number[]]} points The local midnights, and the value of each day.
 */

const COLOURS = [
  "#3b7dd8",
  "#e8912d",
  "#2fa37a",
  "#9467c8",
  "#d877ad",
  "#4bb8d4",
  "#d9b930",
  "#8c6a4f",
];
const AXIS = { stroke: "#7d8790", grid: { stroke: "#7d879033", width: 1 }, ticks: { show: false } };
const HEIGHT = 220;
const DAYS_AT_LEAST = 7;
const LABEL_PIXELS = 17; // what the number of a day needs

/**
 * The local midnight so many days after a time. Days differ in length, so they are not just added.
 * @param {number} time
 * @param {number} days
 */
export function midnight(time, days) {
  const date = new Date(time * 1000);
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() + days).getTime() / 1000;
}

/**
 * Every day that the plot has room to label.
 * @type {(plot: Plot, axis: number, first: number, last: number) => number[]}
 */
function labelledDays(plot, axis, first, last) {
  const room = plot.bbox.width / devicePixelRatio / LABEL_PIXELS;
  const step = Math.max(1, Math.ceil((last - first) / 86400 / room));
  const days = [];
  for (let time = last; time >= first; time = midnight(time, -step)) {
    days.unshift(time);
  }
  return days;
}

/**
 * The number of each day, and below it the month where that begins.
 * @type {(plot: Plot, days: number[]) => string[]}
 */
const dayLabels = (plot, days) =>
  days.map((time, i) => {
    const number = new Date(time * 1000).getDate();
    return i && month(days[i - 1]) === month(time) ? `${number}` : `${number}\n${month(time)}`;
  });

/** @type {(format: (value: number) => string) => (plot: Plot, value: number?) => string} */
const inLegend = format => (plot, value) => (typeof value === "number" ? format(value) : "–");

/**
 * @param {Line[]} lines
 * @param {HTMLElement} box
 */
function draw(lines, box) {
  const data = uPlot.join(lines.map(line => line.points));
  const last = data[0][data[0].length - 1];
  const isWhole = lines.every(line => line.points[1].every(Number.isInteger));
  const steps = [1, 2, 5].flatMap(digit =>
    Array.from({ length: 12 }, (none, i) => digit * 10 ** i),
  );
  const series = lines.map((line, i) => ({
    label: line.label,
    value: inLegend(decimal),
    stroke: line.colour ?? COLOURS[i % COLOURS.length],
    width: 2,
    spanGaps: true,
  }));
  /** @type {PlotOptions} */
  const options = {
    width: box.clientWidth,
    height: HEIGHT,
    cursor: { y: false, drag: { x: false, y: false } },
    axes: [
      { ...AXIS, splits: labelledDays, values: dayLabels },
      {
        ...AXIS,
        size: 48,
        incrs: isWhole ? steps.sort((a, b) => a - b) : undefined,
        values: (plot, values) => values.map(compact),
      },
    ],
    scales: {
      x: { range: [Math.min(data[0][0], midnight(last, -DAYS_AT_LEAST)), last] },
      y: { range: (plot, least, most) => [0, most * 1.1 || 1] },
    },
    series: [{ label: _("Day"), value: inLegend(day) }, ...series],
  };
  return new uPlot(options, data, box);
}

/**
 * uPlot itself follows only a mouse.
 * @param {Plot} plot
 * @param {HTMLElement} box
 * @param {AbortSignal} signal
 */
function follow(plot, box, signal) {
  const days = plot.data[0];
  /** @param {number} place */
  function pick(place) {
    const time = days[Math.max(0, Math.min(place, days.length - 1))];
    plot.setCursor({ left: plot.valToPos(time, "x"), top: 0 });
  }
  /** @param {PointerEvent} event */
  function onTouch(event) {
    if (event.pointerType !== "mouse") {
      pick(plot.posToIdx(event.clientX - plot.over.getBoundingClientRect().left));
    }
  }
  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const step = Number(event.key === "ArrowRight") - Number(event.key === "ArrowLeft");
    if (step) {
      pick((plot.cursor.idx ?? days.length) + step);
    }
  }
  plot.over.addEventListener("pointerdown", onTouch, { signal });
  plot.over.addEventListener("pointermove", onTouch, { signal });
  box.addEventListener("keydown", onKey, { signal });
  const watcher = new ResizeObserver(() => {
    plot.setSize({ width: box.clientWidth, height: HEIGHT });
    queueMicrotask(() => pick(days.length - 1));
  });
  watcher.observe(box);
  signal.addEventListener("abort", () => watcher.disconnect());
}

/** @param {{ title: string, lines: Line[], empty: string }} properties */
export function Chart({ title, lines, empty }) {
  const box = useRef(/** @type {HTMLElement?} */ (null));
  useEffect(() => {
    if (!lines.length || !box.current) {
      return undefined;
    }
    const plot = draw(lines, box.current);
    const ended = new AbortController();
    follow(plot, box.current, ended.signal);
    return () => {
      ended.abort();
      plot.destroy();
    };
  }, [JSON.stringify(lines)]);
  return html`
    <section class="card">
      <h2>${title}</h2>
      <div
        ref=${box}
        class="chart"
        role="group"
        aria-label=${title}
        tabindex=${lines.length ? 0 : -1}
      />
      ${!lines.length &&
      html`
        <p class="soft">${empty}</p>
      `}
    </section>
  `;
}
