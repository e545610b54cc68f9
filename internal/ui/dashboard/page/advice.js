/** @import { Advice, AdviceFinding, AdviceSaving } from "../types.js" */
import { addressOf } from "./address.js";
import { empty, h, withCode } from "./dom.js";
import { brief, count, dollars } from "./format.js";

/** @type {(saving: AdviceSaving) => string} */
const amount = ({ tokens, cost }) => (cost && cost >= 0.005 ? dollars(cost) : `${brief(tokens)} tokens`);

/** Says in a few words what there is to mend. @param {Advice} advice */
export function adviceInShort({ findings, saving }) {
  if (!findings.length) return "Nothing to mend";
  return `${count(findings.length, "thing")} to mend${saving.tokens ? ` · about ${amount(saving)} a month` : ""}`;
}

/** Lists the findings by kind, the kind with the greatest saving first. @param {Advice} advice */
export function adviceList({ findings, saving, basis }) {
  if (!findings.length) {
    return [empty("Nothing to mend", "No text is sent twice, and no file names a path or a tool that is not there.")];
  }
  const kinds = [...new Set(findings.map((each) => each.heading))].flatMap((heading) => [
    h("h3", "", heading),
    h("ul", "rows", findings.filter((each) => each.heading === heading).map(finding)),
  ]);
  return [h("p", "muted", `Mending all this would save about ${amount(saving)} a month, ${basis}.`), ...kinds];
}

/** @param {AdviceFinding} each */
function finding({ file, lines, spans, subject, text, saving }) {
  const place = file
    ? h("a", { href: addressOf(["context", "edit", file, String(lines?.[0] ?? 1)]) }, `${file}:${spans}`)
    : h("b", "", `${subject}:`);
  const share = saving.tokens > 0 && h("span", "muted", amount(saving));
  return h("li", "line", h("span", "", place, " ", ...withCode(text)), share);
}
