/** @import { Address, Advice, Chat, Context, Overview, View } from "../types.js" */
import { addressOf } from "./address.js";
import { call } from "./api.js";
import { failure, fill, h, notice, stat } from "./dom.js";
import { Editor } from "./editor.js";
import { draftNames } from "./file-drafts.js";
import { brief, capital, count, dollars, number, percent, sum } from "./format.js";
import { editLink, GROUPS, inspect, marksOf } from "./inspector.js";
import { keepCurrent, title } from "./panel.js";
import { treemap } from "./treemap.js";

/** @import { Choice } from "./inspector.js" */

/** The address #context/edit/NAME/LINE opens the editor, so that a reload and the back button do what they should. @param {string} agent @param {Overview} overview @returns {View} */
export function contextView(agent, overview) {
  const audience = h("select");
  const mode = h("select", "", new Option("Full", ""), new Option("Sub-agent", "minimal"), new Option("None", "none"));
  const [stats, notices, drafts] = [h("div", "stats"), h("div", "notices warnings"), h("div", "notices")];
  const [problem, side, map] = [h("div", "slot"), h("aside", "card side"), treemap()];
  const mapCard = h("div", "card map", map.element);
  const body = h("div", "fills", problem, stats, drafts, notices, h("div", "split", mapCard, side));
  const controls = h("div", "controls", h("label", "field", "Audience", audience), h("label", "field", "Mode", mode));
  const header = h("header", "", title("Context", "The next request, exactly as it would be sent."), controls);
  const element = h("div", "view context", header, body);
  /** The request with any unsaved edit, and without. @type {{now: Context, saved: Context} | undefined} */
  let shown;
  /** @type {Advice | undefined} */
  let advice;
  /** @type {Choice} */
  let choice = {};
  /** @type {Editor | undefined} */
  let editor;
  let isOutdated = true;
  let latest = 0;

  const address = () => ({ agent, ...JSON.parse(audience.value) });

  /** Measures the request. While only the edit changes, the request without it need not be measured again. */
  async function measure() {
    const asked = ++latest;
    const [query, unsaved] = [{ address: address(), mode: mode.value }, editor?.unsaved()];
    body.ariaBusy = "true";
    try {
      const [saved, now] = await Promise.all([
        shown && !isOutdated ? shown.saved : call("context", query),
        unsaved && call("context", { ...query, unsaved }),
      ]);
      if (asked !== latest) return;
      [shown, isOutdated] = [{ saved, now: now ?? saved }, false];
      fill(problem);
    } catch (error) {
      if (asked !== latest) return;
      shown = undefined;
      fill(problem, failure(error, reload));
    }
    draw();
    body.ariaBusy = null;
  }

  function reload() {
    isOutdated = true;
    return measure();
  }

  /** The editor is never taken off the page here, whatever has failed. */
  function draw() {
    element.classList.toggle("with-editor", Boolean(editor));
    stats.hidden = notices.hidden = mapCard.hidden = !shown;
    side.hidden = !shown && !editor;
    const others = draftNames(agent).filter((name) => name !== editor?.name);
    fill(drafts, others.map(draftNotice));
    if (!shown) return;
    fill(stats, ...summary(shown.now));
    fill(notices, ...warnings(shown.now));
    map.show(regions(shown.now, choice, choose));
    if (editor) editor.price(shown.saved, shown.now);
    else fill(side, ...inspect(shown.now, choice, { choose, advice, address: address() }));
  }

  /** @param {Choice} next */
  function choose(next) {
    choice = next;
    if (editor) return leaveEditor();
    const hadFocus = side.contains(document.activeElement);
    draw();
    if (hadFocus) side.querySelector("h2")?.focus();
    side.scrollIntoView({ block: "nearest" });
  }

  function leaveEditor() {
    location.hash = addressOf(["context"]);
  }

  /** Opens, keeps or closes the editor. @param {string | undefined} name @param {number} line zero if none is named */
  async function edit(name, line) {
    if (editor && editor.name === name) return editor.check();
    if (editor && !(await editor.close())) return location.replace(addressOf(["context", "edit", editor.name]));
    editor = name ? new Editor(agent, name, { typed: measure, saved: reload, close: leaveEditor }) : undefined;
    if (editor) fill(side, editor.children);
    draw();
    editor?.open(line || 1).then(draw);
  }

  /** Advice reads a month of records, so nothing waits for it. */
  async function advise() {
    const before = JSON.stringify(advice);
    advice = await call("advice", { agent }).catch(() => undefined); // The request's own failure is on show.
    const isInView = !editor && (!choice.kind || choice.kind === "advice");
    if (isInView && JSON.stringify(advice) !== before) draw();
  }

  audience.onchange = mode.onchange = reload;
  offerAudiences(audience, agent, overview.chats);
  // A part that is being read stays as it is.
  keepCurrent(element, () => (editor || !choice.kind) && Promise.all([editor?.check(), reload()]));
  draw();
  return {
    element,
    async refresh([verb, name, line]) {
      await edit(verb === "edit" ? name : undefined, Number(line) || 0);
      await reload();
      if (!editor) advise();
      const listed = await call("overview").catch(() => overview); // The failure is on show.
      offerAudiences(audience, agent, listed.chats);
    },
  };
}

/** @type {(name: string) => HTMLElement} */
const draftNotice = (name) =>
  notice(`Your changes to ${name} are kept as a draft, and are not saved.`, "warn beside", editLink(name, "Go on"));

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
    chosen: choice.kind === kind && !choice.name,
    choose: () => choose({ kind }),
    tiles: parts.map(({ name, tokens }) => ({
      name,
      tokens,
      marks: () => marksOf(context, kind, name), // Of thousands of parts, few get a tile of their own.
      chosen: choice.kind === kind && choice.name === name,
      choose: () => choose({ kind, name }),
    })),
  }));
}
