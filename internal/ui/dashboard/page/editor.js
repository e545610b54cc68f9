/** @import { Context } from "../types.js" */
import { call, Refusal } from "./api.js";
import { button, fill, h, notice, reason } from "./dom.js";
import { count, dollars, signed } from "./format.js";
import { dailyCostOf, fileOf, heading } from "./inspector.js";

const PAUSE_MS = 250;

/**
 * Edits a bootstrap file. It calls changed when the request is to be priced again.
 * @param {string} agent
 * @param {string} name
 * @param {Context} before
 * @param {{changed: () => void, close: () => void}} actions
 */
export function editor(agent, name, before, { changed, close }) {
  const area = h("textarea", { ariaLabel: name, spellcheck: false, disabled: true });
  const [problem, figures] = [h("div", "problem"), h("output")];
  const saver = button("Save", save, "primary");
  const listening = new AbortController();
  let was = "";
  let timer = 0;
  const isDirty = () => area.value !== was;

  /** @param {string} text what the file now holds */
  function settle(text) {
    was = text;
    saver.disabled = !isDirty();
  }

  async function open() {
    try {
      area.value = (await call("file", { agent, name })).text;
      area.disabled = false;
      settle(area.value);
      area.setSelectionRange(0, 0);
      area.focus();
    } catch (error) {
      fill(problem, notice(reason(error), "bad"));
    }
  }

  async function save() {
    saver.disabled = true;
    try {
      settle((await call("save", { agent, name, was, text: area.value })).text);
      fill(problem, notice("Saved.", "good"));
    } catch (error) {
      saver.disabled = false;
      fill(
        problem,
        notice(
          reason(error),
          "bad",
          error instanceof Refusal && error.status === 409 && button("Load the newer text", takeNewer),
        ),
      );
    }
    changed();
  }

  // The edit stays on show, to be copied from.
  async function takeNewer() {
    const mine = h("pre", "lost", area.value);
    await open();
    problem.append(h("details", "notice", h("summary", "", "Your version, which was not saved"), mine));
    problem.firstChild?.remove();
    changed();
  }

  area.oninput = () => {
    settle(was);
    problem.querySelector(".good")?.remove();
    clearTimeout(timer);
    timer = setTimeout(changed, PAUSE_MS);
  };
  area.onkeydown = (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    saver.click();
  };
  addEventListener("beforeunload", (event) => isDirty() && event.preventDefault(), { signal: listening.signal });
  saver.disabled = true;
  fill(figures, ...change(before, before, name));
  open();

  return {
    children: [
      heading(
        false,
        name,
        "The map and the figures follow as you type.",
        h("div", "actions", button("Close", close), saver),
      ),
      problem,
      area,
      figures,
    ],
    unsaved: () => (isDirty() ? { name, text: area.value } : undefined),
    price: (/** @type {Context} */ now) => fill(figures, ...change(before, now, name)),
    /** Reports whether the editor may go. */
    release() {
      if (isDirty() && !confirm(`Drop your changes to ${name}?`)) return false;
      listening.abort();
      return true;
    },
  };
}

/** @param {Context} before @param {Context} now @param {string} name */
function change(before, now, name) {
  const file = fileOf(now, name);
  if (!file) return ["This audience and mode do not get the file."];
  const growth = file.tokens - (fileOf(before, name)?.tokens ?? 0);
  const [costBefore, cost] = [dailyCostOf(before, name) ?? 0, dailyCostOf(now, name)];
  const hooked = now.report.hooks?.some((run) => run.changes.some((each) => each.file === name));
  return [
    h("b", "", count(file.tokens, "token")),
    growth !== 0 && h("span", `badge ${growth > 0 ? "warn" : "good"}`, signed(growth)),
    cost !== undefined &&
      h(
        "span",
        "",
        `${dollars(costBefore) === dollars(cost) ? "" : `${dollars(costBefore)} → `}${dollars(cost)} a day`,
      ),
    file.cut && h("span", "badge cut", `lines ${file.cut.firstLine}–${file.cut.lastLine} cut`),
    hooked && h("span", "muted", "A hook changes this file, so these follow a save."),
  ];
}
