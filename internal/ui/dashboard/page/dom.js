// The page builds nodes, and never markup, so that text from a model or a file stays text.

/** @typedef {Node | string | false | undefined | (Node | string)[]} Child A list of unbounded length is given whole, as too many arguments overflow the stack. */

/**
 * Makes an element. A string stands for its classes; a name with a hyphen is an attribute.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]> & Record<`${string}-${string}`, string>} [properties]
 * @param {Child[]} children
 */
export function h(tag, properties = "", ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(typeof properties === "string" ? { className: properties } : properties)) {
    if (value === "" && name === "className") continue;
    if (name.includes("-")) element.setAttribute(name, String(value));
    else Object.assign(element, { [name]: value });
  }
  return fill(element, ...children);
}

/**
 * Replaces an element's children by those that are not false or empty.
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat()) if (child) parent.append(child);
  return parent;
}

/**
 * Makes some nodes an element's children. Unlike {@link fill} it leaves alone those that are in place, which so keep their focus.
 * @param {Element} parent
 * @param {(Node | string)[]} nodes
 */
export function place(parent, nodes) {
  const wanted = new Set(nodes);
  for (const child of [...parent.childNodes]) if (!wanted.has(child)) child.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(typeof node === "string" ? new Text(node) : node, next);
  }
}

/** Returns ten letters and digits. It works without HTTPS, as `crypto.randomUUID` does not. */
export const randomId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(10)), (byte) => (byte % 36).toString(36)).join("");

/** @type {(label: string, onclick: (event: MouseEvent) => unknown, look?: string) => HTMLButtonElement} */
export const button = (label, onclick, look = "") =>
  h("button", { type: "button", className: `button ${look}`, onclick }, label);

/** @type {(label: string, outline: string, onclick: () => unknown) => HTMLButtonElement} */
export const iconButton = (label, outline, onclick) =>
  h(
    "button",
    { type: "button", className: "button quiet icon", ariaLabel: label, title: label, onclick },
    icon(outline),
  );

/** Makes a button that copies a text, if the browser lets the page do that. @param {string} text */
export function copyButton(text) {
  const copy = async () => {
    control.textContent = await navigator.clipboard.writeText(text).then(
      () => "Copied",
      () => "Not copied",
    );
  };
  const control = button("Copy", copy, "quiet");
  control.onblur = () => fill(control, "Copy");
  return Boolean(navigator.clipboard) && control;
}

/** @type {(text: string, tone?: string) => HTMLElement} */
export const badge = (text, tone = "") => h("span", `badge ${tone}`, text);

/** Sets what stands between backquotes as code. @type {(text: string) => Child[]} */
export const withCode = (text) => text.split(/`([^`]+)`/).map((piece, i) => (i % 2 ? h("code", "", piece) : piece));

/** @type {(title: string, advice: string, ...more: Child[]) => HTMLElement} */
export const empty = (title, advice, ...more) =>
  h("div", "empty", h("h3", "", title), h("p", "", ...withCode(advice)), ...more);

/** @type {(text: string, tone?: string, ...more: Child[]) => HTMLElement} */
export const notice = (text, tone = "", ...more) =>
  h(
    "div",
    { className: `notice ${tone}`, role: tone === "bad" ? "alert" : null },
    h("p", "", ...withCode(text)),
    ...more,
  );

/** @type {(error: unknown) => string} */
export const reason = (error) => (error instanceof Error ? error.message : String(error));

/** @type {(error: unknown, retry: () => unknown) => HTMLElement} */
export const failure = (error, retry) =>
  h("div", { className: "card", role: "alert" }, empty("That did not work", reason(error), button("Try again", retry)));

/** @type {(title: string, aside: Child, ...body: Child[]) => HTMLElement} */
export const card = (title, aside, ...body) =>
  h("section", "card", h("header", "", h("h2", "", title), aside), ...body);

/** @type {(label: string, value: Child, note: Child) => HTMLElement} */
export const stat = (label, value, note) =>
  h("div", "stat", h("span", "label", label), h("strong", "", value), h("span", "muted", note));

/**
 * Asks before something is done that cannot be undone, and reports whether it is to be.
 * @param {string} question @param {string} detail @param {string} action the label of the button that goes on
 * @returns {Promise<boolean>}
 */
export function confirmed(question, detail, action) {
  const dialog = h("dialog", "card", h("h2", "", question), h("p", "muted", detail));
  const choices = [button("Cancel", () => dialog.close()), button(action, () => dialog.close("yes"), "primary")];
  dialog.append(h("div", "actions", choices));
  document.body.appendChild(dialog).showModal();
  return new Promise((done) => {
    dialog.onclose = () => {
      dialog.remove();
      done(dialog.returnValue === "yes");
    };
  });
}

/** Shows the hunks of a unified diff. @param {string} hunks */
export function diff(hunks) {
  /** @type {Record<string, "ins" | "del">} */
  const tags = { "+": "ins", "-": "del" };
  const lines = hunks.trimEnd().split("\n");
  return h(
    "pre",
    "diff",
    lines.map((line) => h(tags[line[0]] ?? "span", line[0] === "@" ? "muted" : "", line)),
  );
}

/**
 * Makes a list that can be searched, and that builds only the rows that are shown.
 * @template Item
 * @param {string} noun
 * @param {Item[]} items
 * @param {(item: Item) => string} textOf
 * @param {(item: Item) => HTMLElement} rowOf
 */
export function longList(noun, items, textOf, rowOf) {
  const step = 40;
  const rows = h("ul", "rows");
  const search = h("input", { type: "search", placeholder: `Search ${noun}`, ariaLabel: `Search ${noun}` });
  const rest = h("div", "rest");
  let found = items;
  const extend = () => {
    rows.append(
      ...found.slice(rows.children.length, rows.children.length + step).map((item) => h("li", "", rowOf(item))),
    );
    const left = found.length - rows.children.length;
    fill(
      rest,
      left > 0 && button(`Show more (${left.toLocaleString()} left)`, extend),
      !found.length && "Nothing matches.",
    );
  };
  search.oninput = () => {
    const wanted = search.value.toLowerCase();
    found = items.filter((item) => textOf(item).toLowerCase().includes(wanted));
    fill(rows);
    extend();
  };
  extend();
  return h("div", "long-list", items.length > 12 && search, rows, rest);
}

/**
 * Lets the arrow keys move among a container's buttons, which together take one Tab stop.
 * @param {HTMLElement} container
 * @param {HTMLButtonElement[]} buttons
 */
export function rove(container, buttons, first = 0) {
  /** @param {number} at */
  const stopAt = (at) => {
    for (const [i, each] of buttons.entries()) each.tabIndex = i === at ? 0 : -1;
  };
  stopAt(first);
  container.onkeydown = (event) => {
    const move = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!move) return;
    event.preventDefault();
    const at =
      (buttons.indexOf(/** @type {HTMLButtonElement} */ (event.target)) + move + buttons.length) % buttons.length;
    stopAt(at);
    buttons[at].focus();
  };
}

/** Draws a line icon from the path data of a 24 by 24 square. @param {string} outline */
export function icon(outline) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.ariaHidden = "true";
  path.setAttribute("d", outline);
  return fill(svg, path);
}
