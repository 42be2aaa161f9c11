// One intent makes one action. The second half of a double click, or a key that is held down, would
// press whatever the first half has put in that place. A control with "data-repeats", such as the
// one that turns a list's pages, takes every press.

const DOUBLE_TAP_MILLISECONDS = 400;
const DOUBLE_TAP_PIXELS = 24;

let lastTap = { time: -Infinity, x: 0, y: 0 };

/** @param {Event} event */
function isGuarded(event) {
  const control = "button, summary, input[type=checkbox], .setting label";
  return (
    event.target instanceof Element && event.target.closest(`:is(${control}):not([data-repeats])`)
  );
}

/**
 * Not every phone's browser counts taps as it does clicks.
 * @param {PointerEvent} event
 */
function isSecondTap(event) {
  if (event.pointerType !== "touch") {
    return false;
  }
  const before = lastTap;
  lastTap = { time: event.timeStamp, x: event.clientX, y: event.clientY };
  const isNear = Math.hypot(lastTap.x - before.x, lastTap.y - before.y) < DOUBLE_TAP_PIXELS;
  const delay = lastTap.time - before.time; // a label passes its click on with no delay
  return isNear && delay > 0 && delay < DOUBLE_TAP_MILLISECONDS;
}

/** @param {Event} event */
function ignore(event) {
  event.preventDefault();
  event.stopPropagation();
}

export function guardPresses() {
  /** @param {PointerEvent} event */
  function onClick(event) {
    if ((isSecondTap(event) || event.detail > 1) && isGuarded(event)) {
      ignore(event);
    }
  }
  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if (event.repeat && event.key === "Enter" && isGuarded(event)) {
      ignore(event);
    }
  }
  addEventListener("click", onClick, { capture: true });
  addEventListener("keydown", onKey, { capture: true });
}
