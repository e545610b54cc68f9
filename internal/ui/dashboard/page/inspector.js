/** @import { Context, Group, Part } from "../types.js" */
import { badge, button, diff, h, longList, notice } from "./dom.js";
import { capital, count, dollars, number, percent } from "./format.js";

/**
 * @typedef {{kind?: Group["kind"], name?: string}} Choice a part, a group, or the whole request
 * @typedef {{choose: (choice: Choice) => void, edit: (name: string) => void}} Actions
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
function wholeRequest(context, { choose }) {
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
      h("ul", "rows", ...rows),
      h("p", "muted", "Choose any part, here or on the map, to read its exact text."),
      ...removed.map(({ hook, file }) => notice(`The hook ${hook} removed ${file}.`, "hook")),
      nextDiff && notice(`${capital(session.nextMiss ?? "")}. Since the last request:`, "", diff(nextDiff)),
    ),
  ];
}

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
function onePart(context, { kind }, { name, tokens, text }, { choose, edit }) {
  const notes = kind === "files" ? context.notes[name] : undefined;
  const cost = kind === "files" || kind === "skills" ? dailyCostOf(context, name) : undefined;
  const changes = notes ? hookChanges(context).filter((change) => change.file === name) : [];
  return [
    heading(
      button(`‹ ${GROUPS[kind].title}`, () => choose({ kind }), "back"),
      name,
      sizeOf(tokens, context) + (cost ? ` · ${dollars(cost)} a day` : ""),
      Boolean(notes?.editable) && button("Edit", () => edit(name)),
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

/** @param {Context} context @param {string} name */
function cutLines(context, name) {
  const cut = fileOf(context, name)?.cut;
  if (!cut) return undefined;
  const summary = h(
    "summary",
    "",
    `Lines ${number(cut.firstLine)}–${number(cut.lastLine)} are cut by `,
    h("code", "", cut.cap),
  );
  return h("details", "notice warn", summary, h("pre", "lost", context.notes[name].lost));
}

/** @type {(text: string) => (Node | string)[]} */
const withMarkers = (text) =>
  text.split(/^(\[truncated\b.*\])$/m).map((piece, i) => (i % 2 ? h("mark", "", piece) : piece));
