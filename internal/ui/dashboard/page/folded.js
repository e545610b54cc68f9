/** @import { Address, Context, FoldedMessage } from "../types.js" */
import { call } from "./api.js";
import { fill, h } from "./dom.js";
import { count, moment } from "./format.js";
import { action, lazyDetails } from "./panel.js";

/** Says in a few words what has left the requests, or nothing. @param {Context} context */
export function foldedInShort({ folded: { messages, spared, prepared } }) {
  if (!messages) return prepared && "A summary is ready";
  return count(messages, "message") + (spared > 0 ? ` · about ${count(spared, "token")} less in each request` : "");
}

/** Shows the summary, and the messages that it stands for. @param {Context} context @param {Address} address */
export function foldedDetails({ folded, groups }, address) {
  const summary = groups.find(({ kind }) => kind === "history")?.parts.find(({ name }) => name === "Summary");
  return [
    summary && h("p", "muted", `The model gets this summary, of ${count(summary.tokens, "token")}, in their place.`),
    summary && h("pre", "exact short", summary.text),
    folded.prepared && h("p", "muted", "This newer summary is sent, and more turns leave, once the cache is cold."),
    folded.prepared && h("pre", "exact short", folded.prepared),
    folded.messages > 0 &&
      lazyDetails(["Read the messages, latest first"], () => messagesBefore(address, folded.messages + 1)),
  ];
}

/** @param {Address} address @param {number} before @returns {Promise<HTMLElement>} */
async function messagesBefore(address, before) {
  const messages = await call("folded", { address, before });
  const first = messages.at(-1)?.seq ?? 1;
  const [rest, outcome] = [h("div"), h("div", "problem")];
  const more = async () => fill(rest, await messagesBefore(address, first));
  if (first > 1) fill(rest, action("Earlier ones", outcome, more), outcome);
  return h("div", "", h("ul", "rows", messages.map(message)), rest);
}

/** @type {(each: FoldedMessage) => HTMLElement} */
const message = ({ role, at, text }) => h("li", "folded", h("small", "", `${role} · ${moment(at)}`), h("p", "", text));
