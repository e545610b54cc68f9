// What the views that list the gateway's state have in common: they keep themselves true, and redraw only what has changed.

/** @import { Child } from "./dom.js" */
import { coalesce } from "./api.js";
import { button, failure, fill, h, notice, place, reason, withCode } from "./dom.js";
import { subscribe } from "./stream.js";

/** A turn's end is announced just before its outcome is stored, and turns may end in a burst. */
const SETTLE_MS = 300;

/** A browser waits minutes for a gateway that hangs, or for a network that has gone without a word. */
const LONGEST_LOAD_MS = 15_000;

/** @type {(element: HTMLElement) => boolean} */
const isShown = (element) => element.isConnected && !document.hidden;

/**
 * Calls a function, while an element is shown, after each turn and when the owner comes back to the tab.
 * @param {HTMLElement} element @param {() => unknown} update
 */
export function keepCurrent(element, update) {
  let isDue = false;
  const soon = () => {
    if (isDue) return;
    isDue = true;
    setTimeout(() => {
      isDue = false;
      if (isShown(element)) update();
    }, SETTLE_MS);
  };
  subscribe("turn_end", soon);
  document.addEventListener("visibilitychange", soon);
}

/** Fails if an answer takes too long. @template Data @param {Promise<Data>} answer @returns {Promise<Data>} */
function withTimeout(answer) {
  return new Promise((done, fail) => {
    const timer = setTimeout(() => fail(new Error("The gateway does not answer.")), LONGEST_LOAD_MS);
    answer.then(done, fail).finally(() => clearTimeout(timer));
  });
}

/**
 * @typedef {object} Panel
 * @property {HTMLElement} element
 * @property {() => Promise<void>} refresh loads the content again, and takes away the last report
 * @property {(text: Child, tone?: string) => Promise<void>} report says above the content what was done, and loads that again
 */

/**
 * Makes a view that asks again at an interval too, since another process may change what it shows. While it cannot ask,
 * it shows the failure in place of content that may no longer be true. Only what is given as `above` stays then.
 * @template Data
 * @param {{header: Child[], above?: Child, content: Child[], look?: string, everyMs: number, load: () => Promise<Data>,
 *   draw: (data: Data) => void}} parts
 * @returns {Panel}
 */
export function panel({ header, above, content, look = "", everyMs, load, draw }) {
  const [problem, body] = [h("div", { hidden: true }), h("div", { className: "stack", hidden: true }, ...content)];
  const [outcome, frame] = [h("div", { className: "problem", role: "status" }), h("div", "", problem, body)];
  const element = h("div", `view panel ${look}`, h("header", "", ...header), outcome, above, frame);
  let timer = 0;
  let awaited = 0;

  const update = coalesce(async () => {
    clearTimeout(timer);
    try {
      draw(await withTimeout(load()));
      body.hidden = false;
    } catch (error) {
      fill(problem, failure(error, refresh));
      body.hidden = true;
    }
    problem.hidden = !body.hidden;
    timer = setTimeout(() => isShown(element) && update(), everyMs);
  });

  /** @type {Panel["report"]} */
  async function report(text, tone = "good") {
    fill(outcome, text && h("div", `notice ${tone}`, h("p", "", text))); // A notice would take a name's backquotes for code.
    awaited++;
    frame.ariaBusy = "true";
    await update();
    if (--awaited === 0) frame.ariaBusy = null;
  }

  const refresh = () => report("");

  keepCurrent(element, update);
  subscribe("away", () => element.isConnected && update());
  return { element, refresh, report };
}

/** @type {(title: string, about: Child) => HTMLElement} */
export const title = (title, about) => h("div", "", h("h1", "", title), h("p", "muted", about));

/**
 * Gives an element a child for each item. The child of an item that has not changed stays, with its focus and all that is open in it.
 * @template Item
 * @param {HTMLElement} parent @param {Item[]} items @param {(item: Item) => HTMLElement} make
 */
export function showEach(parent, items, make) {
  const old = new Map([...parent.children].map((child) => [drawnFrom.get(child), child]));
  const children = items.map((item) => {
    const key = JSON.stringify(item);
    const child = old.get(key) ?? make(item);
    old.delete(key);
    drawnFrom.set(child, key);
    return child;
  });
  place(parent, children);
}

/** @type {WeakMap<Element, string>} */
const drawnFrom = new WeakMap();

/**
 * Makes a button for a request. It cannot be pressed again meanwhile, and a failure is shown in an element beside it.
 * @param {string} label @param {HTMLElement} outcome @param {() => Promise<unknown>} act
 */
export function action(label, outcome, act, look = "") {
  const control = button(label, press, look);
  async function press() {
    if (control.ariaDisabled) return;
    control.ariaDisabled = "true"; // A disabled button would lose the focus.
    fill(outcome);
    await act().catch((error) => fill(outcome, notice(sentence(reason(error)), "bad")));
    control.ariaDisabled = null;
  }
  return control;
}

/** Gives one of the gateway's messages a capital and a full stop. @type {(text: string) => string} */
export const sentence = (text) =>
  text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase()).replace(/[^.?!]$/, "$&.");

/** Makes a row with a name, which stays plain text, a state and lines of detail. @type {(name: string, state: Child, ...details: (string | false | undefined)[]) => HTMLElement} */
export const line = (name, state, ...details) =>
  h(
    "div",
    "line",
    h("span", "", h("b", "", name), ...details.map((text) => text && h("small", "", ...withCode(text)))),
    state,
  );

/** Makes a disclosure whose content is loaded when it is opened. @param {Child[]} summary @param {() => Promise<Child>} load */
export function lazyDetails(summary, load) {
  const content = h("div", "opened");
  const details = h("details", "", h("summary", "", ...summary), content);
  details.ontoggle = async () => {
    if (!details.open) return;
    fill(content, await load().catch((error) => notice(sentence(reason(error)), "bad")));
  };
  return details;
}
