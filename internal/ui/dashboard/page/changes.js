/** @import { Change, FileDiff, View } from "../types.js" */
import { call } from "./api.js";
import { badge, button, diff, empty, fill, h, withCode } from "./dom.js";
import { capital, count, moment, number } from "./format.js";
import { action, lazyDetails, panel, showEach, title } from "./panel.js";

const STEP = 20;
const PAUSE_MS = 250;

/** @typedef {(id: number, path?: string) => Promise<void>} Undo */

/** @param {string} agent @returns {View} */
export function changesView(agent) {
  const [about, list, rest] = [h("span"), h("div", "stack"), h("div", "rest")];
  const filter = h("input", { type: "search", placeholder: "A file or folder", ariaLabel: "Only changes to" });
  let limit = STEP;
  let timer = 0;

  /** @type {Undo} */
  async function undo(id, path) {
    const done = await call("undo", { agent, id, path });
    const what = path ? `${done.undo.files[0].path} is as it was before change ${id}.` : `Undid change ${id}.`;
    const notes = done.notes.map((note) => h("span", "", " ", ...withCode(note)));
    await view.report([what, ...notes], notes.length ? "warn" : "good");
    view.element.scrollIntoView();
  }

  function showOlder() {
    limit += STEP;
    view.refresh();
  }

  filter.oninput = () => {
    limit = STEP;
    clearTimeout(timer);
    timer = setTimeout(view.refresh, PAUSE_MS);
  };

  const view = panel({
    header: [title("Changes", about), filter],
    content: [list, rest],
    look: "narrow",
    everyMs: 15_000,
    load: () => call("changes", { agent, path: filter.value.trim(), limit }),
    draw({ changes, more, droppedUntil, zone }) {
      fill(about, `What the assistant did to files in the last 30 days. Times are in ${zone}.`);
      showEach(list, changes, (each) => change(agent, each, undo));
      fill(
        rest,
        !changes.length && h("div", "card", none(filter.value.trim())),
        more && button("Show older changes", showOlder),
        !more && droppedUntil && `Changes up to ${moment(droppedUntil)} were dropped to stay under the size cap.`,
      );
    },
  });
  return view;
}

/** @param {string} path */
const none = (path) =>
  path
    ? empty("No such changes", "Give a file’s or a folder’s whole path, from the workspace.")
    : empty("No changes yet", "Each turn that writes or deletes a file appears here, and can be undone.");

/** @param {string} agent @param {Change} each @param {Undo} undo */
function change(agent, { id, at, by, files, moreFiles, takesBack, undone }, undo) {
  const outcome = h("div", "problem");
  const reverse = action(takesBack ? "Redo" : "Undo", outcome, () => undo(id));
  reverse.ariaLabel = `${reverse.textContent} change ${id}`;
  const names = files.map(({ action, path }) => h("li", "", h("span", "muted", `${action} `), h("code", "", path)));
  const diffs = lazyDetails(["Show the diff"], async () => {
    const shown = await call("change", { agent, id });
    const single = shown.files.length + shown.others === 1;
    return [
      ...shown.files.map((file) => fileDiff(file, single ? undefined : () => undo(id, file.target))),
      shown.others
        ? h("p", "muted", `Not compared: ${count(shown.others, "more item")}, such as folders and links.`)
        : "",
    ];
  });
  const facts = h(
    "small",
    "",
    `${moment(at)} · change ${id} `,
    undone && badge(undone === "wholly" ? "undone" : "partly undone"),
  );
  return h(
    "section",
    "card change",
    h("header", "", h("div", "", h("h2", "", capital(by)), facts), undone !== "wholly" && reverse),
    h("ul", "rows", names, moreFiles > 0 && h("li", "muted", `and ${number(moreFiles)} more`)),
    outcome,
    diffs,
  );
}

/** @param {FileDiff} file @param {() => Promise<void>} [undoAlone] */
function fileDiff(file, undoAlone) {
  const outcome = h("div", "problem");
  const alone = undoAlone && action("Undo only this", outcome, undoAlone, "quiet");
  if (alone) alone.ariaLabel = `Undo only ${file.path}`;
  return h(
    "div",
    "file-diff",
    alone && h("div", "line", h("b", "", file.path), alone),
    outcome,
    file.diff && diff(file.diff),
    file.note && h("p", "muted", file.note),
  );
}
