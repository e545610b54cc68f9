/** @import { Chat, Item, ItemKind, Result } from "../chat-types.js" */
import { call } from "./api.js";
import { badge, button, copyButton, h, notice, reason, withCode } from "./dom.js";
import { fileChip, isPicture, picture } from "./files.js";
import { markdown } from "./markdown.js";
import { requestText } from "./questions.js";
import { timeOfDay } from "./times.js";

/** @typedef {{chat: Chat, edit: (item: Item) => void}} Setting what an item needs of its thread */

/** @type {(item: Item) => HTMLElement} */
const time = ({ at }) => h("time", { dateTime: at }, timeOfDay(at));

/** A user's pictures are shown as the model got them, and a reply's from their copies. @param {Item} item @param {Chat} chat */
function attachments({ pictures = [], files = [] }, { path }) {
  const shown = [
    ...pictures.map((blob) => ({ name: "picture", blob })),
    ...files.filter((file) => file.blob && isPicture(file.name)),
  ];
  return [
    ...(shown.length ? [h("div", "pictures", ...shown.map((file) => picture(path, file)))] : []),
    ...(files.length ? [h("div", "chips", ...files.map((file) => fileChip(path, file)))] : []),
    ...files.filter(({ note }) => note).map(({ name, note }) => h("p", "aside file-note", `${name}: ${note}`)),
  ];
}

/** @param {Item} item @param {Setting} setting @param {(Node | false | undefined)[]} remarks */
function written(item, { chat }, ...remarks) {
  return h(
    "article",
    `turn mine ${item.kind}`,
    item.name && h("small", "", item.name),
    attachments(item, chat),
    item.text && h("div", "message user", item.text),
    h("footer", "", ...remarks, time(item)),
  );
}

/** @type {(item: Item, setting: Setting) => HTMLElement} */
const editButton = (item, { edit }) => button("Edit", () => edit(item), "quiet edit");

/** @param {Result} result @param {Chat} chat */
function resultText({ seq, text, clipped }, { id }) {
  const shown = h("pre", "result", text);
  const showAll = async () => {
    shown.textContent = await call("entry", { id, seq }).catch((error) => `${text}\n\n${reason(error)}`);
  };
  if (clipped) shown.append("…\n", button("Show all", showAll));
  return shown;
}

/** Shows a line that opens. Its content is built only then. @param {Item} item @param {Setting} setting */
function folded(item, { chat }) {
  const { name, subject, text, result } = item;
  const about = h("span", "", subject ?? (text ? "" : result?.text.slice(0, 120)));
  const summary = h("summary", "", h("b", "", name), about, result?.failed && badge("failed", "bad"));
  const element = h("details", `tool ${item.kind}`, summary);
  element.ontoggle = () => {
    element.ontoggle = null;
    if (text) element.append(h("pre", "", text));
    if (result) element.append(resultText(result, chat));
    element.append(...attachments(item, chat));
  };
  return element;
}

/** @type {Record<ItemKind, (item: Item, setting: Setting) => HTMLElement>} */
const KINDS = {
  user: (item, setting) => written(item, setting, item.queued && badge("waiting"), editButton(item, setting)),
  command: written,
  unsent: (item, setting) => written(item, setting, badge("not sent", "warn"), editButton(item, setting)),
  assistant: (item, { chat }) =>
    h(
      "article",
      "turn",
      item.blocks && h("div", "message", markdown(item.blocks)),
      attachments(item, chat),
      h("footer", "", time(item), item.text && copyButton(item.text)),
    ),
  answer: ({ blocks, text }) => h("div", "message answer", blocks ? markdown(blocks) : h("pre", "", text)),
  tool: folded,
  note: folded,
  approval: ({ name = "", text = "" }) =>
    h("details", "tool", h("summary", "", h("b", "", "Approval"), h("i", "", ...withCode(name))), requestText(text)),
  silence: () => h("p", "aside", "The assistant stayed silent."),
  stop: () => h("p", "aside", "Stopped."),
  warning: ({ text = "" }) => notice(text, "warn"),
  failure: ({ text = "" }) => notice(text, "bad"),
  edit: () => h("span", { hidden: true }),
};

/** Draws one item of a conversation. A kind from a later gateway shows its text. @param {Item} item @param {Setting} setting */
export const drawItem = (item, setting) => (KINDS[item.kind] ?? KINDS.answer)(item, setting);
