// What the views that list the gateway's state have in common: they keep themselves true, and redraw only what has changed.

/** @import { Child } from "./dom.js" */
import { button, failure, fill, h, notice, reason, withCode } from "./dom.js";
import { subscribe } from "./stream.js";

/** A turn's end is announced just before its outcome is stored, and turns may end in a burst. */
const SETTLE_MS = 300;

/** @type {(element: HTMLElement) => boolean} */
const isShown = (element) => element.isConnected && !document.hidden;

/**
 * Calls a function, while an element is shown, after each turn and when the owner comes back to the tab.
 * @param {HTMLElement} element @param {() => unknown} update
 */
export function afterNews(element, update) {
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

/**
 * Makes a view that asks again at an interval too, since another process may change what it shows. While it cannot ask,
 * it shows the failure in place of content that may no longer be true.
 * @template Data
 * @param {{header: Child[], content: Child[], look?: string, everyMs: number, load: () => Promise<Data>, draw: (data: Data) => void}} parts
 * @returns {{element: HTMLElement, refresh: () => Promise<void>}}
 */
export function panel({ header, content, look = "", everyMs, load, draw }) {
  const [problem, body] = [h("div", { hidden: true }), h("div", { className: "stack", hidden: true }, ...content)];
  const frame = h("div", "", problem, body);
  const element = h("div", `view panel ${look}`, h("header", "", ...header), frame);
  let latest = 0;
  let timer = 0;

  async function update() {
    const asked = ++latest;
    clearTimeout(timer);
    const answer = await load().then(
      (data) => ({ data }),
      (error) => ({ error }),
    );
    if (asked !== latest) return;
    body.hidden = "error" in answer;
    problem.hidden = !body.hidden;
    if ("error" in answer) fill(problem, failure(answer.error, refresh));
    else draw(answer.data);
    frame.ariaBusy = null;
    timer = setTimeout(() => isShown(element) && update(), everyMs);
  }

  function refresh() {
    frame.ariaBusy = "true";
    return update();
  }

  afterNews(element, update);
  subscribe("away", () => element.isConnected && update());
  return { element, refresh };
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
  const kept = new Set(children);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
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
