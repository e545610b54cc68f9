/** @import { Comparison, Context } from "../types.js" */
import { call, Refusal } from "./api.js";
import { badge, button, confirmed, diff, fill, h, notice, reason } from "./dom.js";
import { draftKey, readDraft, writeDraft } from "./file-drafts.js";
import { count, dollars, signed } from "./format.js";
import { dailyCostOf, describeCut, fileOf, heading } from "./inspector.js";
import { guardLeaving } from "./leaving.js";
import { action, lazyDetails, sentence } from "./panel.js";
import { MARKER, numberedArea } from "./textarea.js";

const PAUSE_MS = 250;

/** Edits a bootstrap file. Its text is replaced only by a merge that includes it, or when the owner drops it. */
export class Editor {
  /** The text that the edit started from. */
  #was = "";
  /** Whether the browser has a copy of the edit. */
  #stored = true;
  #timer = 0;
  /** The numbers of the latest looks at the file, so that a slow answer does not replace a newer one. */
  #checks = { begun: 0, answered: 0 };
  #listening = new AbortController();
  #problem = h("div", "problem");
  #conflict = h("div", "problem");
  #cut = h("div", "problem");
  #figures = h("output");
  #draftTools = h("div", "draft-tools");
  #saver = action("Save", this.#problem, () => this.#save(), "primary");

  /**
   * @param {string} agent @param {string} name
   * @param {{typed: () => void, saved: () => void, close: () => void}} owner typed is called when the edit is to be priced again,
   * and saved when the file has changed on disk
   */
  constructor(agent, name, owner) {
    this.agent = agent;
    this.name = name;
    this.owner = owner;
    this.key = draftKey(agent, name);
    this.text = numberedArea(name);
    this.#saver.disabled = true;
    const controls = h("div", "actions", button("Close", owner.close), this.#saver);
    this.children = [
      heading(false, name, "The figures follow as you type.", controls),
      ...[this.#problem, this.#conflict, this.#cut, this.text.element, this.#figures, this.#draftTools],
    ];
    this.#listen();
  }

  #listen() {
    const { signal } = this.#listening;
    this.text.area.oninput = () => {
      this.#problem.querySelector(".good")?.remove();
      this.#edited();
    };
    /** @param {KeyboardEvent} event */
    const saveByKey = (event) => {
      if (event.key.toLowerCase() !== "s" || !(event.ctrlKey || event.metaKey) || !this.text.area.isConnected) return;
      event.preventDefault();
      this.#saver.click();
    };
    addEventListener("keydown", saveByKey, { signal });
    // Tabs share one draft, so that neither overwrites what was typed in the other.
    addEventListener("storage", ({ key }) => key === this.key && this.#stored && this.open(), { signal });
    const unguard = guardLeaving(() => !this.#stored && `Your changes to ${this.name} would be lost.`);
    signal.onabort = unguard;
  }

  /** Shows the draft if there is one, and else the file. @param {number} [line] where to put the caret */
  async open(line) {
    const draft = readDraft(this.key);
    this.#was = draft?.was ?? this.text.area.value;
    if (draft) this.text.set(draft.text);
    this.#showState();
    const checked = this.check();
    if (!draft) await checked;
    if (line && !this.text.area.disabled) this.text.goTo(line);
  }

  /** Looks at the file on disk. A newer text is taken if nothing would be lost, and else offered for a merge. */
  async check() {
    const number = ++this.#checks.begun;
    try {
      const now = await this.#compare();
      if (!now || number < this.#checks.answered) return;
      this.#checks.answered = number;
      this.#problem.querySelector(".bad.opening")?.remove();
      if (!this.unsaved() || now.disk === this.text.area.value) this.#take(now.disk, now.disk);
      else if (now.disk !== this.#was) this.#offerMerge(now);
      else fill(this.#conflict);
    } catch (error) {
      if (!this.#problem.querySelector(".bad")) fill(this.#problem, notice(sentence(reason(error)), "bad opening"));
    }
  }

  /** Compares the edit with the file. It returns nothing if a save or a merge has overtaken it, or the editor has closed. */
  async #compare() {
    const [was, text] = [this.#was, this.text.area.value];
    const answer = await call("compare", { agent: this.agent, name: this.name, was, text });
    return was === this.#was && !this.#listening.signal.aborted ? answer : undefined;
  }

  /** Puts a text in the editor, as an edit of what the file holds. @param {string} text @param {string} disk */
  #take(text, disk) {
    const hasChangedOnDisk = disk !== this.#was && !this.text.area.disabled;
    const touchesDraft = Boolean(this.unsaved()) || text !== disk; // Otherwise any that is stored is another tab's.
    const differs = text !== this.text.area.value;
    if (differs || this.text.area.disabled) this.text.set(text);
    this.#was = disk;
    fill(this.#conflict);
    if (touchesDraft) this.#store();
    if (hasChangedOnDisk) this.owner.saved();
    else if (differs) this.owner.typed();
  }

  #edited() {
    this.#store();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(this.owner.typed, PAUSE_MS);
  }

  #store() {
    this.#stored = writeDraft(this.key, { text: this.text.area.value, was: this.#was });
    this.#showState();
  }

  #showState() {
    const isDirty = Boolean(this.unsaved());
    this.#saver.disabled = !isDirty;
    const changes = lazyDetails(["Show changes"], async () => diff((await this.#compare())?.mine ?? ""));
    fill(
      this.#draftTools,
      isDirty && [
        this.#stored ? badge("Draft kept") : badge("No room to keep a draft: save soon", "bad"),
        changes,
        button("Drop changes", () => this.#drop(), "quiet"),
      ],
    );
  }

  async #save() {
    const { agent, name } = this;
    const text = this.text.area.value;
    const detail = "The model would get both versions and the markers.";
    if (firstConflict(text) && !(await confirmed("Save with the conflict unsettled?", detail, "Save anyway"))) return;
    try {
      await call("save", { agent, name, was: this.#was, text });
    } catch (error) {
      if (error instanceof Refusal && error.status === 409) return this.check();
      throw new Error(`Not saved. ${sentence(reason(error))} Your text stays here.`);
    }
    // If this editor was closed meanwhile, the draft may be that of a later one.
    if (this.#listening.signal.aborted && readDraft(this.key)?.text !== this.text.area.value) return;
    this.#take(this.text.area.value, text); // More may have been typed meanwhile.
    fill(this.#problem, notice("Saved.", "good"));
  }

  /** @param {Comparison} now */
  #offerMerge(now) {
    const keepMine = () => {
      this.#take(this.text.area.value, now.disk);
      fill(this.#problem, notice("Save will now replace the newer text with yours.", "warn"));
    };
    const choices = [
      action("Merge both", this.#problem, () => this.#merge(), "primary"),
      button("Keep only mine", keepMine),
    ];
    const text = `${this.name} has changed since you opened it, so your version is not saved yet. This is what changed on disk:`;
    fill(this.#conflict, notice(text, "warn", diff(now.theirs), h("div", "actions", choices)));
  }

  async #merge() {
    const asked = this.text.area.value;
    const now = await this.#compare();
    if (!now) return;
    if (asked !== this.text.area.value) throw new Error("You typed during the merge, so it was not made. Try again.");
    this.#take(now.merged, now.disk);
    if (!now.conflicts) return fill(this.#problem, notice("Merged. Look it over, and save.", "good"));
    const text = `You both changed ${count(now.conflicts, "place")}. Keep the lines you want, delete the marked ones, and save.`;
    fill(this.#problem, notice(text, "warn"));
    this.text.goTo(firstConflict(now.merged));
  }

  async #drop() {
    if (!(await confirmed(`Drop your changes to ${this.name}?`, "They cannot be brought back.", "Drop them"))) return;
    fill(this.#problem);
    this.#take(this.#was, this.#was);
    await this.check();
  }

  unsaved() {
    const text = this.text.area.value;
    return text === this.#was ? undefined : { name: this.name, text };
  }

  /** Shows what the edit does to the request. @param {Context} saved @param {Context} now */
  price(saved, now) {
    const cut = fileOf(now, this.name)?.cut;
    fill(this.#figures, ...change(saved, now, this.name));
    const show = () => cut && this.text.goTo(cut.firstLine);
    fill(this.#cut, cut && notice(describeCut(now, this.name), "warn beside", button("Show the cut", show, "quiet")));
    this.text.markCut(cut);
  }

  /** Ends the editor, and reports whether it has. It stays only if it has the one copy of an edit, and the owner wants that. */
  async close() {
    const detail = "The browser has no room to keep them as a draft.";
    if (!this.#stored && !(await confirmed(`Drop your changes to ${this.name}?`, detail, "Drop them"))) return false;
    clearTimeout(this.#timer);
    this.#listening.abort();
    return true;
  }
}

/** Returns the line, counted from 1, at which a merge left two versions, or zero. @param {string} text */
const firstConflict = (text) => text.split("\n").findIndex((line) => line[0] === "<" && MARKER.test(line)) + 1;

/** @param {Context} before @param {Context} now @param {string} name */
function change(before, now, name) {
  const file = fileOf(now, name);
  if (!file) return ["This request does not have the file."];
  const growth = file.tokens - (fileOf(before, name)?.tokens ?? 0);
  const [costBefore, cost] = [dollars(dailyCostOf(before, name) ?? 0), dailyCostOf(now, name)];
  const hooked = now.report.hooks?.some((run) => run.changes.some((each) => each.file === name));
  return [
    h("b", "", count(file.tokens, "token")),
    growth !== 0 && badge(signed(growth), growth > 0 ? "warn" : "good"),
    cost !== undefined &&
      h("span", "", `${costBefore === dollars(cost) ? "" : `${costBefore} → `}${dollars(cost)} a day`),
    hooked && h("span", "muted", "A hook changes this file, so these follow a save."),
  ];
}
