import { h } from "./dom.js";

/** The lines that enclose and divide the two versions of a conflict. */
export const MARKER = /^(<{7} yours|={7}|>{7} on disk)$/;

/**
 * Makes a text area with line numbers. Behind it lies an unseen copy of its text, which wraps in the same places and
 * has an element for each line. Those carry the numbers and the marks, and give the area its height.
 * @param {string} label
 */
export function numberedArea(label) {
  const area = h("textarea", { ariaLabel: label, spellcheck: false, autocapitalize: "off", disabled: true });
  const copy = h("div", { className: "lines", inert: true });
  const element = h("div", "numbered-area", h("div", "sheet", copy, area));
  /** @type {string[]} */
  let lines = [];

  /** Replaces only the lines between those that are as before, so that a key costs little in a long file. */
  function mirror() {
    const now = area.value.split("\n");
    const most = Math.min(now.length, lines.length);
    let [start, end] = [0, 0];
    while (start < most && now[start] === lines[start]) start++;
    while (start + end < most && now.at(-1 - end) === lines.at(-1 - end)) end++;
    const old = [...copy.children].slice(start, lines.length - end);
    const fresh = now.slice(start, now.length - end);
    const added = new DocumentFragment();
    for (const [i, text] of fresh.entries()) {
      const row = old[i] ?? added.appendChild(h("div"));
      row.textContent = text;
      row.classList.toggle("marker", MARKER.test(text));
    }
    copy.insertBefore(added, copy.children[start + old.length] ?? null);
    for (const row of old.slice(fresh.length)) row.remove();
    lines = now;
  }

  area.addEventListener("input", mirror);
  // Until the copy has grown, the browser scrolls the area itself to show the caret.
  area.onscroll = () => {
    element.scrollTop += area.scrollTop;
    area.scrollTop = 0;
  };

  return {
    element,
    area,
    /** @param {string} text */
    set(text) {
      const caret = area.disabled ? 0 : area.selectionStart;
      area.disabled = false;
      if (area.value !== text) area.value = text;
      area.setSelectionRange(caret, caret);
      mirror();
    },
    /** Marks the lines, counted from 1, that the model does not get. @param {{firstLine: number, lastLine: number}} [cut] */
    markCut(cut) {
      for (const [i, row] of [...copy.children].entries()) {
        row.classList.toggle("lost-line", Boolean(cut && i + 1 >= cut.firstLine && i < cut.lastLine));
      }
    },
    /** Puts the caret at the start of a line, counted from 1. @param {number} number */
    goTo(number) {
      const at = Math.min(Math.max(number, 1), lines.length) - 1;
      const offset = lines.slice(0, at).reduce((total, text) => total + text.length + 1, 0);
      area.setSelectionRange(offset, offset);
      area.focus({ preventScroll: true });
      const row = /** @type {HTMLElement} */ (copy.children[at]);
      element.scrollTop = row.offsetTop - element.clientHeight / 3;
    },
  };
}
