/** @import { Grant, View } from "../types.js" */
import { call } from "./api.js";
import { card, empty, fill, h, longList } from "./dom.js";
import { capital, moment, number } from "./format.js";
import { action, line, panel, showEach, title } from "./panel.js";

/** The kinds of grant, the one that allows most first. A damaged grant has no kind. */
const KINDS = {
  command: "Commands outside the container",
  key: "Keys",
  folder: "Folders and files",
  host: "Hosts",
  action: "Single actions",
  "": "Damaged",
};

/** @param {string} agent @returns {View} */
export function grantsView(agent) {
  const [about, list] = [h("span"), h("div", "stack")];

  /** @param {Grant} grant */
  function row({ id, agent: holderAgent, allows, holder, granted, lastUsed }) {
    const problem = h("div", "problem");
    const revoke = action("Revoke", problem, async () => {
      await call("revoke", { id });
      await view.report(`Revoked: ${allows}. The assistant asks if it needs that again.`);
    });
    revoke.ariaLabel = `Revoke: ${allows}`;
    const whose = holderAgent === agent ? holder[0].toUpperCase() + holder.slice(1) : `Agent ${holderAgent}, ${holder}`;
    const times = `Granted ${moment(granted)} · ${lastUsed ? `last used ${moment(lastUsed)}` : "never used"}`;
    return h("div", "", line(capital(allows), revoke, whose, times), problem);
  }

  /** @param {Grant[]} grants all of one kind */
  function kindCard(grants) {
    const rows = longList("grants", grants, (each) => `${each.allows} ${each.holder}`, row);
    return card(KINDS[grants[0].kind], h("span", "muted", number(grants.length)), rows);
  }

  const none = h("div", "card", empty("Nothing is granted", "What you allow for more than one turn appears here."));
  const view = panel({
    header: [title("Grants", about)],
    content: [list, none],
    look: "narrow",
    everyMs: 10_000,
    load: () => call("grants", { agent }),
    draw({ grants, zone }) {
      fill(about, `What the assistant may do without asking. Times are in ${zone}.`);
      const byKind = Object.keys(KINDS).map((kind) => grants.filter((each) => each.kind === kind).reverse());
      showEach(
        list,
        byKind.filter((each) => each.length),
        kindCard,
      );
      none.hidden = grants.length > 0;
    },
  });
  return view;
}
