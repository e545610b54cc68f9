/** @import { Address, Chat, Context, Overview, View } from "../types.js" */
import { call } from "./api.js";
import { failure, fill, h, notice, stat } from "./dom.js";
import { editor } from "./editor.js";
import { brief, capital, count, dollars, number, percent, sum } from "./format.js";
import { GROUPS, inspect, marksOf } from "./inspector.js";
import { treemap } from "./treemap.js";

/** @import { Choice } from "./inspector.js" */

/** @param {string} agent @param {Overview} overview @returns {View} */
export function contextView(agent, overview) {
  const audience = h("select");
  const mode = h("select", "", new Option("Full", ""), new Option("Sub-agent", "minimal"), new Option("None", "none"));
  const [stats, notices, side, body] = [
    h("div", "stats"),
    h("div", "notices"),
    h("aside", "card side"),
    h("div", "fills"),
  ];
  const map = treemap();
  const content = [stats, notices, h("div", "split", h("div", "card map", map.element), side)];
  /** @type {Context} */
  let shown;
  /** @type {Choice} */
  let choice = {};
  /** @type {ReturnType<typeof editor> | undefined} */
  let editing;
  let latest = 0;

  async function load() {
    const asked = ++latest;
    const query = { address: { agent, ...JSON.parse(audience.value) }, mode: mode.value, unsaved: editing?.unsaved() };
    body.ariaBusy = "true";
    try {
      const context = await call("context", query);
      if (asked !== latest) return;
      shown = context;
      if (!stats.parentNode) fill(body, ...content);
      fill(stats, ...summary(shown));
      fill(notices, ...warnings(shown));
      draw();
    } catch (error) {
      if (asked === latest) fill(body, failure(error, load));
    }
    if (asked === latest) body.ariaBusy = null;
  }

  function draw() {
    map.show(regions(shown, choice, choose));
    if (editing) editing.price(shown);
    else fill(side, ...inspect(shown, choice, { choose, edit }));
  }

  /** @param {Choice} next */
  function choose(next) {
    if (editing && !stopEditing()) return;
    const hadFocus = side.contains(document.activeElement);
    choice = next;
    draw();
    if (hadFocus) side.querySelector("h2")?.focus();
    side.scrollIntoView({ block: "nearest" });
  }

  /** @param {string} name */
  function edit(name) {
    editing = editor(agent, name, shown, { changed: load, close: stopEditing });
    fill(side, ...editing.children);
  }

  function stopEditing() {
    if (!editing?.release()) return false;
    editing = undefined;
    load();
    return true;
  }

  audience.onchange = mode.onchange = load;
  offerAudiences(audience, agent, overview.chats);
  const heading = h(
    "div",
    "",
    h("h1", "", "Context"),
    h("p", "muted", "The next request, exactly as it would be sent."),
  );
  const controls = h("div", "controls", h("label", "field", "Audience", audience), h("label", "field", "Mode", mode));
  return {
    element: h("div", "view context", h("header", "", heading, controls), body),
    async refresh() {
      await load();
      const listed = await call("overview").catch(() => overview); // load has shown the failure
      offerAudiences(audience, agent, listed.chats);
    },
  };
}

/** @param {HTMLSelectElement} select @param {string} agent @param {Chat[]} chats */
function offerAudiences(select, agent, chats) {
  const chosen = select.value;
  /** @type {(label: string, address: Address) => HTMLOptionElement} */
  const option = (label, address) =>
    new Option(label, JSON.stringify(address), false, JSON.stringify(address) === chosen);
  const others = chats.filter(
    ({ address, current }) => current && address.agent === agent && address.key !== `agent:${agent}:main`,
  );
  fill(
    select,
    option("You", {}),
    option("A group", { key: "group:any" }),
    option("Someone else", { key: "direct:guest", sender: "guest" }),
    others.length > 0 && h("optgroup", { label: "Conversations" }, ...others.map((c) => option(c.title, c.address))),
  );
}

/** @param {Context} context */
function summary({ report, session, daily }) {
  const priced = daily.parts.some((part) => part.cost !== undefined);
  const perDay = priced
    ? dollars(sum(daily.parts, (p) => p.cost ?? 0))
    : `${brief(sum(daily.parts, (p) => p.bill))} tokens`;
  return [
    stat(
      "Request",
      count(report.tokens, "token"),
      `${percent(report.tokens, session.contextTokens)} of a window of ${number(session.contextTokens)}`,
    ),
    stat(
      "Files and skills, a day",
      perDay,
      `at ${daily.assumed ? "an assumed " : ""}${daily.cold} cold and ${daily.warm} warm requests`,
    ),
    stat(
      "Cache",
      session.nextMiss ? "Will miss" : "Warm",
      capital(session.nextMiss ?? "this extends the last request"),
    ),
    stat(
      "Readers",
      session.shared ? "Shared" : "Private",
      session.shared ? "USER.md and memory are withheld" : "Only an owner reads the reply",
    ),
  ];
}

/** @param {Context} context */
function warnings({ report, warnings }) {
  const starter =
    report.starter &&
    notice("There is no workspace yet, so these are the starter files. The first message or save writes them.");
  const all = warnings.map((text) => notice(text, "warn"));
  return [
    starter,
    all.length > 1 ? h("details", "notice warn", h("summary", "", count(all.length, "warning")), ...all) : all[0],
  ];
}

/** @param {Context} context @param {Choice} choice @param {(choice: Choice) => void} choose */
function regions(context, choice, choose) {
  return context.groups.map(({ kind, tokens, parts }) => ({
    kind,
    tokens,
    name: GROUPS[kind].title,
    marks: [],
    chosen: choice.kind === kind && !choice.name,
    choose: () => choose({ kind }),
    tiles: parts.map(({ name, tokens }) => ({
      name,
      tokens,
      marks: marksOf(context, kind, name),
      chosen: choice.kind === kind && choice.name === name,
      choose: () => choose({ kind, name }),
    })),
  }));
}
