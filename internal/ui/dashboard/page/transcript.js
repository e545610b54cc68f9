/** @import { Item, ThreadPage } from "../chat-types.js" */
import { call } from "./api.js";

/** How far one step goes towards the end. It is half of a page, so that the pages overlap. */
const STEP = 30;

/** The part of a conversation that has been read from the gateway. Its methods must not run at the same time. */
export class Transcript {
  /** How the conversation stood at the latest look. @type {ThreadPage | undefined} */
  state;
  /** @type {Item[]} */
  items = [];
  /** The entry with which the items begin, or 0 if nothing comes before them. */
  first = 0;
  /** The entry before which the items end, or 0 if they go on to the end. */
  before = 0;

  /** @param {string[]} path */
  constructor(path) {
    this.path = path;
  }

  /** Reads the last page again. The items before that stay, if they reach it. */
  async update() {
    const page = await call("thread", { path: this.path, before: this.before });
    const isSame = page.chat.id === this.state?.chat.id;
    if (!isSame && this.state && this.before) return this.showEnd(); // It was a place in the one that /new has replaced.
    const reaches = isSame && this.items.some((item) => item.seq >= page.first);
    const kept = reaches ? this.items.filter((item) => item.seq < page.first) : [];
    if (!kept.length) this.first = page.first;
    this.items = [...kept, ...page.items];
    this.state = page;
    if (this.before > page.last) return this.showEnd();
  }

  /** @returns {Promise<void>} */
  showEnd() {
    this.before = 0;
    return this.update();
  }

  async showEarlier() {
    if (!this.first) return;
    const page = await call("thread", { path: this.path, before: this.first });
    if (page.chat.id !== this.state?.chat.id) return this.update();
    this.items = [...page.items, ...this.items];
    this.first = page.first;
  }

  showLater() {
    this.before &&= this.before + STEP;
    return this.update();
  }

  /** Reads what lies round an entry, in place of all else. @param {number} seq */
  showAround(seq) {
    this.state = undefined;
    this.before = seq + STEP;
    return this.update();
  }
}
