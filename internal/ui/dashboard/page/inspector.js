/** @import { Address, Advice, Context, Group, Part } from "../types.js" */
import { addressOf } from "./address.js";
import { adviceInShort, adviceList } from "./advice.js";
import { badge, button, diff, h, longList, notice, withCode } from "./dom.js";
import { foldedDetails, foldedInShort } from "./folded.js";
import { capital, count, dollars, number, percent, sum } from "./format.js";

/**
 * @typedef {{kind?: Group["kind"] | "advice" | "folded", name?: string}} Choice a part, a group, a topic, or the whole request
 * @typedef {{choose: (choice: Choice) => void, address: Address, advice?: Advice}} Actions
 */

/** A framed group ends with a part for the text round its items. @type {Record<Group["kind"], {title: string, noun: string, framed?: boolean}>} */
export const GROUPS = {
  instructions: { title: "Instructions", noun: "section" },
  files: { title: "Workspace files", noun: "file", framed: true },
  skills: { title: "Skills", noun: "skill", framed: true },
  tools: { title: "Tool schemas", noun: "schema" },
  history: { title: "History", noun: "message" },
};

/** @type {(context: Context, name: string) => Context["report"]["injectedWorkspaceFiles"][number] | undefined} */
export const fileOf = (context, name) => context.report.injectedWorkspaceFiles.find((file) => file.name === name);

/** @type {(context: Context, name: string) => number | undefined} */
export const dailyCostOf = (context, name) => context.daily.parts.find((part) => part.name === name)?.cost;

/** @param {Context} context */
const hookChanges = (context) =>
  (context.report.hooks ?? []).flatMap((run) => run.changes.map((change) => ({ ...change, hook: run.name })));

/** Names the ways in which a part is not simply what its owner wrote. @type {(context: Context, kind: string, name: string) => string[]} */
export function marksOf(context, kind, name) {
  const file = kind === "files" ? fileOf(context, name) : undefined;
  const marks = {
    cut: file?.cut,
    missing: file?.missing,
    hook: file && hookChanges(context).some((change) => change.file === name),
    shortened: kind === "skills" && context.report.skills.entries.find((entry) => entry.name === name)?.shortened,
  };
  return Object.entries(marks).flatMap(([mark, holds]) => (holds ? [mark] : []));
}

/** Describes what was chosen or, if the request no longer has that, the nearest thing above it. @param {Context} context @param {Choice} choice @param {Actions} actions */
export function inspect(context, choice, actions) {
  const back = button("‹ Request", () => actions.choose({}), "back");
  const { advice, address } = actions;
  if (choice.kind === "advice" && advice) {
    return [heading(back, "Advice", adviceInShort(advice)), h("div", "scrolls", adviceList(advice))];
  }
  if (choice.kind === "folded" && foldedInShort(context)) {
    return [heading(back, "Folded", foldedInShort(context)), h("div", "scrolls", ...foldedDetails(context, address))];
  }
  const group = context.groups.find(({ kind, parts }) => kind === choice.kind && parts.length);
  const part = group?.parts.find(({ name }) => name === choice.name);
  if (!group) return wholeRequest(context, actions);
  return part ? onePart(context, group, part, actions) : oneGroup(context, group, actions);
}

/** @type {(above: HTMLElement | false, title: string, facts: string, action?: HTMLElement | false) => HTMLElement} */
export const heading = (above, title, facts, action) =>
  h("header", "", h("div", "", above, h("h2", { tabIndex: -1 }, title), h("p", "muted", facts)), action);

/** @param {string} kind @param {Part | Group} part @param {number} total @param {() => void} onclick @param {(Node | string)[]} label */
function row(kind, { tokens }, total, onclick, ...label) {
  const share = h("i");
  share.style.width = `${(100 * tokens) / total}%`;
  return h(
    "button",
    { className: `share ${kind}`, onclick },
    h("span", "", ...label),
    h("b", "", number(tokens)),
    h("span", "bar", share),
  );
}

/** @param {Context} context @param {Actions} actions */
function wholeRequest(context, { choose, advice }) {
  const { report, session, groups, nextDiff } = context;
  const rows = groups
    .filter((group) => group.parts.length)
    .map((group) => {
      const { title, noun, framed } = GROUPS[group.kind];
      const size = h("small", "", count(group.parts.length - (framed ? 1 : 0), noun));
      return h(
        "li",
        "",
        row(group.kind, group, report.tokens, () => choose({ kind: group.kind }), title, size),
      );
    });
  const removed = hookChanges(context).filter((change) => change.kind === "removed");
  return [
    heading(false, "The whole request", `${report.model} · tokens estimated with ${report.tokenizer}`),
    h(
      "div",
      "scrolls",
      h(
        "div",
        "files-to-edit",
        h("span", "muted", "Edit"),
        context.editable.map((name) => editLink(name, name)),
      ),
      foldedInShort(context) && topic("Folded", foldedInShort(context), () => choose({ kind: "folded" })),
      advice && topic("Advice", adviceInShort(advice), () => choose({ kind: "advice" })),
      h("ul", "rows", ...rows),
      h("p", "muted", "Choose any part, here or on the map, to read its exact text."),
      ...removed.map(({ hook, file }) => notice(`The hook ${hook} removed ${file}.`, "hook")),
      nextDiff && notice(`${capital(session.nextMiss ?? "")}. Since the last request:`, "", diff(nextDiff)),
    ),
  ];
}

/** @type {(name: string, label: string) => HTMLElement} */
export const editLink = (name, label) =>
  h("a", { className: "button", href: addressOf(["context", "edit", name]), ariaLabel: `Edit ${name}` }, label);

/** @type {(name: string, facts: string, onclick: () => void) => HTMLElement} */
const topic = (name, facts, onclick) =>
  h("button", { className: "topic", onclick }, h("b", "", name), h("small", "", facts));

/** @param {Context} context @param {Group} group @param {Actions} actions */
function oneGroup(context, { kind, tokens, parts }, { choose }) {
  const { omitted } = context.report.skills;
  const largest = parts.reduce((most, part) => Math.max(most, part.tokens), 1);
  const list = longList(
    GROUPS[kind].title.toLowerCase(),
    kind === "history" ? parts.toReversed() : parts,
    (part) => `${part.name} ${part.text}`,
    (part) => {
      const marks = marksOf(context, kind, part.name).map((mark) => badge(mark, mark));
      const start = kind === "history" ? h("small", "", part.text.slice(0, 100)) : "";
      return row(kind, part, largest, () => choose({ kind, name: part.name }), part.name, ...marks, start);
    },
  );
  return [
    heading(
      button("‹ Request", () => choose({}), "back"),
      GROUPS[kind].title,
      sizeOf(tokens, context),
    ),
    h(
      "div",
      "scrolls",
      kind === "skills" &&
        omitted > 0 &&
        notice(`${number(omitted)} more do not fit, so the model must look them up.`, "warn"),
      list,
    ),
  ];
}

/** @type {(tokens: number, context: Context) => string} */
const sizeOf = (tokens, context) =>
  `${count(tokens, "token")} · ${percent(tokens, context.report.tokens)} of the request`;

/** @param {Context} context @param {Group} group @param {Part} part @param {Actions} actions */
function onePart(context, { kind }, { name, tokens, text }, { choose }) {
  const notes = kind === "files" ? context.notes[name] : undefined;
  const cost = kind === "files" || kind === "skills" ? dailyCostOf(context, name) : undefined;
  const changes = notes ? hookChanges(context).filter((change) => change.file === name) : [];
  return [
    heading(
      button(`‹ ${GROUPS[kind].title}`, () => choose({ kind }), "back"),
      name,
      sizeOf(tokens, context) + (cost ? ` · ${dollars(cost)} a day` : ""),
      kind === "files" && context.editable.includes(name) && editLink(name, "Edit"),
    ),
    h(
      "div",
      { className: "scrolls", tabIndex: 0 },
      ...changes.map(({ hook, kind }) => notice(`The hook ${hook} ${kind} this file.`, "hook")),
      notes?.hookDiff && diff(notes.hookDiff),
      notes?.frozen &&
        notice(
          "The file has grown. While the cache is warm this text stays, and a notice in the history carries the addition.",
        ),
      notes && cutLines(context, name),
      h("pre", "exact", ...(notes?.lost ? withMarkers(text) : [text])),
    ),
  ];
}

/** Says which lines of a file are cut, and by how much its cap is exceeded. @param {Context} context @param {string} name */
export function describeCut(context, name) {
  const { report } = context;
  const file = fileOf(context, name);
  if (!file?.cut) return "";
  const { firstLine, lastLine, cap } = file.cut;
  const lines =
    firstLine === lastLine ? `Line ${number(firstLine)} is` : `Lines ${number(firstLine)}–${number(lastLine)} are`;
  /** @type {(subject: string, size: number, limit: number) => string | false} */
  const over = (subject, size, limit) =>
    size > limit && `${subject} ${count(size - limit, "character")} over the cap of ${number(limit)}.`;
  const total = sum(report.injectedWorkspaceFiles, (each) => each.rawChars);
  const excess = {
    bootstrapMaxChars: over("The file is", file.rawChars, report.bootstrapMaxChars),
    bootstrapTotalMaxChars: over("Together, the files are", total, report.bootstrapTotalMaxChars),
  }[cap];
  return `${lines} cut by \`${cap}\`. ${excess || `About ${number(file.injectedChars)} of its ${number(file.rawChars)} characters fit.`}`;
}

/** @param {Context} context @param {string} name */
function cutLines(context, name) {
  const cut = fileOf(context, name)?.cut;
  if (!cut) return undefined;
  const { lost, lostClipped } = context.notes[name];
  const shownTo = cut.firstLine + lost.split("\n").length - 1;
  const whole = h("a", { href: addressOf(["context", "edit", name, String(shownTo)]) }, "The editor has the rest.");
  return h(
    "details",
    "notice warn",
    h("summary", "", ...withCode(describeCut(context, name))),
    lostClipped && h("p", "", `This shows them only as far as line ${number(shownTo)}. `, whole),
    h("pre", "lost", lost),
  );
}

/** @type {(text: string) => (Node | string)[]} */
const withMarkers = (text) =>
  text.split(/^(\[truncated\b.*\])$/m).map((piece, i) => (i % 2 ? h("mark", "", piece) : piece));
