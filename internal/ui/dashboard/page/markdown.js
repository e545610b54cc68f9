// The gateway parses Markdown, and sends its tree. A node becomes an element only if its tag is listed here.

/** @import { Markdown } from "../chat-types.js" */
import { copyButton, h } from "./dom.js";

/** @type {(keyof HTMLElementTagNameMap)[]} */
const CONTAINERS = ["p", "ul", "li", "blockquote", "hr", "table", "tr", "th", "td", "strong", "em", "del"];
/** The page's own headings rank above a message's. @type {Record<string, "h3" | "h4" | "h5" | undefined>} */
const HEADINGS = { h1: "h3", h2: "h3", h3: "h4", h4: "h5", h5: "h5", h6: "h5" };

/** @param {Markdown} node @returns {Node | string} */
function render({ tag, text = "", href, language, start = 0, checked = false, children = [] }) {
  const content = markdown(children);
  switch (tag) {
    case undefined:
      return text;
    case "code":
      return h("code", "", text);
    case "pre":
      return h("figure", "code", h("figcaption", "", h("span", "", language), copyButton(text)), h("pre", "", text));
    case "a":
      return h("a", { href, title: href, target: "_blank", rel: "noreferrer" }, content);
    case "ol":
      return h("ol", { start }, content);
    case "task":
      return h("input", { type: "checkbox", defaultChecked: checked, disabled: true });
  }
  return h(HEADINGS[tag] ?? CONTAINERS.find((each) => each === tag) ?? "span", "", content);
}

/** @type {(nodes: Markdown[]) => (Node | string)[]} */
export const markdown = (nodes) => nodes.map(render);
