/** @import { Chat, Draft, Item, Markdown, EntryRange } from "../chat-types.js" */
import { call, coalesce } from "./api.js";
import { button, empty, fill, h, notice, place, reason } from "./dom.js";
import { turnIn } from "./live.js";
import { markdown } from "./markdown.js";
import { drawItem } from "./messages.js";
import { approval, drawQuestionBar, openQuestions } from "./questions.js";
import { isAway } from "./stream.js";
import { dayOf } from "./times.js";
import { Transcript } from "./transcript.js";

/** How far from its end a thread can be scrolled, and still count as read. */
const NEAR_END_PX = 200;

/** Reports whether the end of a conversation is on the screen, where nothing stays unread. @param {number} [id] */
export const isBeingRead = (id) =>
  !document.hidden && Boolean(document.querySelector(`.thread[data-reading="${id}"]`)?.checkVisibility());

/** Shows one conversation: what is stored of it, and then what its turn is writing. */
export class Thread {
  #log = h("div", { className: "log", role: "log" });
  #earlier = button("Show earlier messages", () => this.#page(this.#earlier, "showEarlier"), "quiet");
  #later = button("Show later messages", () => this.#page(this.#later, "showLater"), "quiet");
  #welcome = empty("Nothing here yet", "Write to your assistant, or type `/` for the commands.");
  #problem = h("div", "problem");
  #thinking = h("div", "thinking");
  #writing = h("div", "message");
  #working = h("p", { className: "working", ariaBusy: "true" });
  /** The messages that wait behind the turn under way. */
  #behind = h("div", "log");
  #column = h("div");
  #scroller = h("div", { className: "scroller", tabIndex: 0, onscroll: () => this.#scrolled() }, this.#column);
  #toEnd = button("Latest ↓", () => this.showEnd(), "to-end");
  element = h("div", "thread", this.#scroller, this.#toEnd);

  #transcript;
  #owner;
  /** The elements that are shown, by id, each with the JSON that it was drawn from. @type {Map<string, {json: string, node: HTMLElement}>} */
  #drawn = new Map();
  /** @type {WeakMap<Markdown, Node | string>} */
  #blocks = new WeakMap();
  /** It outlasts its turn until the stored message has come. @type {Draft | undefined} */
  #draft;
  /** The edits whose earlier version is shown. @type {Set<string>} */
  #unfolded = new Set();
  #read = "";
  #sending = 0;
  #queue = Promise.resolve();

  /**
   * @param {string[]} path
   * @param {{changed: () => void, edit: (item: Item) => void, retry: (item: Item) => void}} owner
   */
  constructor(path, owner) {
    this.#transcript = new Transcript(path);
    this.#owner = owner;
    this.#toEnd.hidden = true;
  }

  get chat() {
    return this.#transcript.state?.chat;
  }

  get isWritable() {
    return Boolean(this.chat?.current && !this.chat.shared);
  }

  get isBusy() {
    return this.#sending > 0 || Boolean(this.chat?.busy);
  }

  /** Reads the conversation's end again. */
  refresh = coalesce(() => this.#change(() => this.#transcript.update()));

  /** Changes the transcript after all earlier changes, and draws it. @param {() => Promise<void>} change */
  #change(change) {
    this.#queue = this.#queue.then(async () => {
      const hadEnded = this.chat && !turnIn(this.chat);
      try {
        await change();
        if (hadEnded) this.#draft = undefined;
        fill(this.#problem);
      } catch (error) {
        if (!isAway()) fill(this.#problem, notice(reason(error), "bad")); // The shell reports a gateway that is away.
      }
      this.draw();
    });
    return this.#queue;
  }

  /** @param {HTMLButtonElement} control @param {"showEarlier" | "showLater"} step */
  async #page(control, step) {
    control.disabled = true;
    const anchor = step === "showLater" ? this.#log.lastElementChild : null;
    await this.#change(() => this.#transcript[step]());
    anchor?.scrollIntoView({ block: "center" });
    control.disabled = false;
  }

  async showEnd() {
    await this.#change(() => this.#transcript.showEnd());
    this.#scroller.scrollTop = 0;
  }

  /** Scrolls to an entry, and marks it. @param {number} seq */
  async reveal(seq) {
    await this.#change(async () => {
      await this.#transcript.showAround(seq);
      for (const edit of this.#transcript.state?.edits ?? []) if (covers(edit, seq)) this.#unfolded.add(edit.id);
    });
    this.#log.querySelector(".found")?.classList.remove("found");
    const found = this.#drawn.get(`e${seq}`)?.node;
    found?.classList.add("found");
    found?.scrollIntoView({ block: "center" });
  }

  /** Shows the thread as busy while a message is on its way. @param {Promise<unknown>} sent */
  async whileSending(sent) {
    this.#sending++;
    this.draw();
    try {
      await sent;
      await this.showEnd();
    } finally {
      this.#sending--;
      this.draw();
    }
  }

  draw() {
    const { state, first, before } = this.#transcript;
    const nodes = state ? this.#nodes(state.chat) : [];
    const isQueued = (/** @type {HTMLElement} */ node) => node.classList.contains("queued");
    place(
      this.#log,
      nodes.filter((node) => !isQueued(node)),
    );
    place(this.#behind, nodes.filter(isQueued));
    const isEmpty = state && !this.#log.hasChildNodes() && !this.isBusy;
    const end = before ? [this.#later] : [this.#thinking, this.#writing, this.#working, this.#behind];
    place(this.#column, [
      ...(first ? [this.#earlier] : []),
      isEmpty ? this.#welcome : this.#log,
      ...end,
      this.#problem,
    ]);
    this.drawDraft();
    drawQuestionBar();
    this.#scrolled();
    this.#owner.changed();
  }

  /** Draws the message that is being written, unless the transcript has it by now. */
  drawDraft() {
    const { state } = this.#transcript;
    const turn = state && turnIn(state.chat);
    if (turn) this.#draft = turn.draft;
    const draft = state && this.isBusy && this.#draft && this.#draft.after >= state.last ? this.#draft : undefined;
    const nodes = (draft?.blocks ?? []).map((block) => {
      const node = this.#blocks.get(block) ?? markdown([block])[0];
      this.#blocks.set(block, node);
      return node;
    });
    place(this.#writing, nodes);
    this.#thinking.textContent = draft?.thinking ?? "";
    this.#working.textContent = turn?.draft?.progress ?? "";
    this.#working.hidden = !this.isBusy || this.#questions().length > 0 || isAway();
    this.#working.ariaBusy = this.#working.hidden ? null : "true";
  }

  #questions() {
    const { chat } = this;
    return openQuestions.filter(({ key }) => chat?.current && key === chat.address.key);
  }

  /** Returns the elements of the log. It draws anew only what has changed, so that a selection stays. @param {Chat} chat */
  #nodes(chat) {
    const { items, state, before } = this.#transcript;
    const old = this.#drawn;
    this.#drawn = new Map();
    /** @type {(id: string, source: unknown, make: () => HTMLElement) => HTMLElement} */
    const add = (id, source, make) => {
      const json = JSON.stringify([chat.id, source]);
      const known = this.#drawn.get(id) ?? old.get(id);
      const node = known?.json === json ? known.node : make();
      if (node instanceof HTMLDetailsElement && known?.node.hasAttribute("open")) node.open = true;
      this.#drawn.set(id, { json, node });
      return node;
    };
    const setting = { chat, edit: this.#owner.edit };
    const retracted = retractions(items, state?.edits ?? []);
    let day = "";
    for (const item of before ? items : [...items, ...(state?.waiting ?? [])]) {
      const edit = retracted.get(item);
      const date = dayOf(item.at);
      if (date !== day) add(`day ${item.id}`, date, () => h("p", "day", date));
      day = date;
      if (edit) add(`fold ${edit.id}`, this.#unfolded.has(edit.id), () => this.#foldButton(edit));
      if (edit && !this.#unfolded.has(edit.id)) continue;
      const node = add(item.id, item, () => drawItem(item, setting));
      node.classList.toggle("queued", Boolean(item.queued));
      node.classList.toggle("retracted", Boolean(edit));
      node.classList.toggle("editable", !edit && this.#mayEdit(item));
    }
    const failed = this.#failedMessage();
    if (failed) add("retry", failed, () => button("Try again", () => this.#owner.retry(failed), "retry"));
    for (const question of this.#questions()) add(`question ${question.id}`, "", () => approval(question));
    return [...this.#drawn.values()].map(({ node }) => node);
  }

  /** @param {Item} item */
  #mayEdit({ kind, id, seq }) {
    const isSent = kind === "user" && id.startsWith("e") && seq >= (this.#transcript.state?.editableFrom ?? 0);
    return this.isWritable && (kind === "unsent" || (isSent && !this.isBusy));
  }

  /** Returns the message with which the conversation ends, if nothing but a failure has come of it. */
  #failedMessage() {
    const [message, outcome] = this.#transcript.items.filter(({ kind }) => kind !== "warning").slice(-2);
    const hasFailed = outcome?.kind === "failure" && message.kind === "user" && !this.#transcript.before;
    return hasFailed && this.#mayEdit(message) ? message : undefined;
  }

  /** @param {EntryRange} edit */
  #foldButton({ id }) {
    const toggle = () => {
      if (!this.#unfolded.delete(id)) this.#unfolded.add(id);
      this.draw();
    };
    return button(`${this.#unfolded.has(id) ? "Hide" : "Show"} the earlier version`, toggle, "quiet fold");
  }

  /** Offers the way back to the end or, if that is in sight, records that the conversation has been read. */
  #scrolled() {
    const { chat } = this;
    const atEnd = !this.#transcript.before && this.#scroller.scrollTop > -NEAR_END_PX;
    this.#toEnd.hidden = atEnd;
    this.element.dataset.reading = atEnd ? String(chat?.id) : "";
    const mark = `${chat?.id} ${chat?.extent}`;
    if (!chat?.id || !isBeingRead(chat.id) || mark === this.#read) return;
    this.#read = mark;
    call("read", { id: chat.id, extent: chat.extent }).catch(() => {
      this.#read = ""; // The next drawing tries again.
    });
  }
}

/** @type {(edit: EntryRange, seq: number) => boolean} */
const covers = ({ first, last }, seq) => first <= seq && seq <= last;

/** Gives each item that was taken back its edit. Edits of one message after another count as the last of them. @param {Item[]} items @param {EntryRange[]} edits */
function retractions(items, edits) {
  /** @type {Map<Item, EntryRange>} */
  const found = new Map();
  /** @type {EntryRange[]} */
  const joined = [];
  for (const edit of edits) {
    let { first } = edit;
    while (joined.length && (joined.at(-1)?.last ?? 0) + 1 >= first)
      first = Math.min(first, joined.pop()?.first ?? first);
    joined.push({ ...edit, first });
  }
  for (const edit of joined) {
    const end = items.findIndex(({ id }) => id === edit.id);
    for (const item of end < 0 ? items : items.slice(0, end + 1)) if (covers(edit, item.seq)) found.set(item, edit);
  }
  return found;
}
