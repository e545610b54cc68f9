// The part of Markdown that replies use. Anything else, HTML included, stays as it was written, and a picture is only a link.
import { h } from "./dom.js";

// Each stretch is bounded or stops at its own opening mark, so that the time is linear.
const INLINE =
  /`([^`\n]+)`|\*\*([^*\n]+)\*\*|(?<![\w*])\*([^*\s][^*\n]*)\*(?!\w)|!?\[([^[\]\n]+)\]\((https?:\/\/[^\s()]+)\)/g;
const ITEM = /^ {0,12}(?:[-*+]|(\d{1,9})[.)]) /;

/** @param {string} text @returns {(Node | string)[]} */
function inline(text) {
  const nodes = [];
  let done = 0;
  for (const match of text.matchAll(INLINE)) {
    const [all, code, strong, stressed, label, href] = match;
    nodes.push(text.slice(done, match.index));
    if (code) nodes.push(h("code", "", code));
    else if (href) nodes.push(h("a", { href, title: href, target: "_blank", rel: "noreferrer" }, label));
    else nodes.push(h(strong ? "strong" : "em", "", inline(strong ?? stressed)));
    done = match.index + all.length;
  }
  return [...nodes, text.slice(done)];
}

/** @param {string[]} lines */
function list(lines) {
  const items = lines.map((line) => {
    const [marker, ordinal] = ITEM.exec(line) ?? [""];
    const item = h(
      "li",
      { value: Number(ordinal ?? 0), className: ordinal ? "numbered" : "" },
      inline(line.slice(marker.length)),
    );
    item.style.marginLeft = `${marker.search(/\S/) / 2}em`;
    return item;
  });
  return h("ol", "", items);
}

/** @param {string[]} lines */
function table(lines) {
  const rows = lines
    .filter((line, i) => i !== 1 || /[^|:\s-]/.test(line))
    .map((line) =>
      line
        .trim()
        .replace(/^\||\|$/g, "")
        .split(/(?<!\\)\|/)
        .map((cell) => cell.trim().replaceAll("\\|", "|")),
    );
  return h(
    "table",
    "",
    rows.map((cells, i) =>
      h(
        "tr",
        "",
        cells.map((cell) => h(i ? "td" : "th", "", inline(cell))),
      ),
    ),
  );
}

/** Each takes a run of lines that match. @type {[RegExp, (lines: string[]) => HTMLElement][]} */
const BLOCKS = [
  [ITEM, list],
  [/^(-{3,}|\*{3,}) *$/, () => h("hr")],
  [/^\|/, table],
  [/^#{1,6} /, (lines) => h("h3", "", inline(lines.join("\n").replace(/^#+ /gm, "")))],
  [/^>/, (lines) => h("blockquote", "", inline(lines.join("\n").replace(/^> ?/gm, "")))],
  [/\S/, (lines) => h("p", "", inline(lines.join("\n")))],
];

/** @param {string} text */
export function markdown(text) {
  const lines = text.split(/\r?\n/);
  const fenceOf = (/** @type {string} */ line) => /^ *(`{3,})[^`]*$/.exec(line)?.[1];
  const blockOf = (/** @type {string} */ line) => BLOCKS.find(([pattern]) => pattern.test(line));
  const nodes = [];
  for (let from = 0, to = 1; from < lines.length; from = to++) {
    const [fence, block] = [fenceOf(lines[from]), blockOf(lines[from])];
    if (fence) {
      while (to < lines.length && !/^ *(`{3,})\s*$/.exec(lines[to])?.[1].startsWith(fence)) to++;
      nodes.push(h("pre", "", lines.slice(from + 1, to++).join("\n")));
    } else if (block) {
      while (to < lines.length && blockOf(lines[to]) === block && !fenceOf(lines[to])) to++;
      nodes.push(block[1](lines.slice(from, to)));
    }
  }
  return nodes;
}
