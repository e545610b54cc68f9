/** @import { Chat, Found, Hit } from "../chat-types.js" */
import { addressOf } from "./address.js";
import { call, coalesce } from "./api.js";
import { badge, button, h, notice, place, reason } from "./dom.js";
import { draftedPaths, draftOf } from "./drafts.js";
import { openQuestions } from "./questions.js";
import { isAway } from "./stream.js";
import { isBeingRead } from "./thread.js";
import { shortTime } from "./times.js";

const PAGE = 60;

/** @typedef {Pick<Chat, "path" | "title"> & Partial<Chat>} Row a conversation, stored or not yet */

/** Marks where a text has some words. @param {string} text @param {string[]} words in lower case */
function marked(text, words) {
  const isFound = (/** @type {string} */ piece) => words.some((word) => piece.toLowerCase().includes(word));
  return text.split(/( )/).map((piece) => (isFound(piece) ? h("mark", "", piece) : piece));
}

/** Lists an agent's conversations or, while something is searched for, what has been found. */
export class ChatList {
  #search = h("input", { type: "search", placeholder: "Search", ariaLabel: "Search conversations" });
  #rows = h("div", "rows");
  element = h("aside", "chats");

  #agent;
  #limit = PAGE;
  /** @type {Chat[]} */
  #chats = [];
  /** @type {Found & {words: string[]} | undefined} */
  #found;
  #problem = "";
  /** @type {Row | undefined} */
  #open;
  /** @type {Map<string, HTMLElement>} */
  #drawn = new Map();

  /** @param {string} agent @param {() => void} startChat */
  constructor(agent, startChat) {
    this.#agent = agent;
    const header = h("header", "", h("h1", "", "Chat"), button("New", startChat));
    this.element.append(header, this.#search, this.#rows);
    this.#search.oninput = coalesce(() => this.#attempt(() => this.#find()));
  }

  refresh = coalesce(() =>
    this.#attempt(async () => {
      this.#chats = await call("chats", { agent: this.#agent, limit: this.#limit });
    }),
  );

  /** @param {Row} row the conversation that is shown */
  set open(row) {
    this.#open = row;
    this.draw();
  }

  async #find() {
    const [agent, text] = [this.#agent, this.#search.value];
    const words = text.toLowerCase().split(/\s+/).filter(Boolean);
    this.#found = words.length ? { words, ...(await call("search", { agent, text })) } : undefined;
  }

  /** @param {() => Promise<void>} load */
  async #attempt(load) {
    this.#problem = await load().then(
      () => "",
      (error) => (isAway() ? "" : reason(error)),
    );
    this.draw();
  }

  /** Draws anew only the rows that have changed, so that the focus stays. */
  draw() {
    const old = this.#drawn;
    this.#drawn = new Map();
    /** @type {(source: unknown, make: () => HTMLElement) => unknown} */
    const add = (source, make) => {
      const json = JSON.stringify(source);
      return this.#drawn.set(json, old.get(json) ?? make());
    };
    const drafted = draftedPaths();
    /** @type {(title: string, rows: Row[]) => void} */
    const addGroup = (title, rows) => {
      if (title && rows.length) add(title, () => h("h2", "", title));
      for (const row of rows) {
        const marks = this.#marksOf(row, drafted);
        add([row.path, row.title, row.updated, marks], () => chatLink(row, marks));
      }
    };
    if (this.#problem) add([this.#problem], () => notice(this.#problem, "bad"));
    if (this.#found) {
      const { words, titled, hits } = this.#found;
      addGroup("Conversations", titled);
      if (hits.length) add("Messages", () => h("h2", "", "Messages"));
      for (const hit of hits) add([hit, words], () => hitLink(hit, words));
      if (!hits.length && !titled.length) add("Nothing", () => h("p", "rest", "Nothing matches."));
    } else {
      const rows = this.#everyRow(drafted);
      addGroup(
        "",
        rows.filter((row) => !row.earlier && !row.automatic),
      );
      addGroup(
        "Earlier sessions",
        rows.filter((row) => row.earlier && !row.automatic),
      );
      addGroup(
        "Jobs and sub-agents",
        rows.filter((row) => row.automatic),
      );
      const automatic = this.#chats.filter((chat) => chat.automatic).length;
      const isCut = Math.max(automatic, this.#chats.length - automatic) >= this.#limit;
      if (isCut) add("More", () => button("Show more", () => this.#showMore(), "quiet"));
    }
    place(this.#rows, [...this.#drawn.values()]);
  }

  #showMore() {
    this.#limit += 2 * PAGE;
    return this.refresh();
  }

  /** Lists Main, then those that are open or have a draft and are not among the latest, and then those. @param {string[][]} drafted @returns {Row[]} */
  #everyRow(drafted) {
    const prefix = `agent:${this.#agent}:`;
    /** @type {Row[]} */
    const own = [
      { path: [`${prefix}main`], title: "Main" },
      ...(this.#open ? [this.#open] : []),
      ...drafted.map((path) => ({ path, title: draftOf(path).text.slice(0, 60) || "New conversation" })),
    ];
    const stored = new Map(this.#chats.map((chat) => [String(chat.path), chat]));
    const unlisted = own.filter(({ path }, i) => path[0].startsWith(prefix) && (i === 0 || !stored.has(String(path))));
    /** @type {Map<string, Row>} */
    const rows = new Map();
    for (const row of [...unlisted, ...this.#chats]) {
      const name = String(row.path);
      if (!rows.has(name)) rows.set(name, stored.get(name) ?? row);
    }
    return [...rows.values()];
  }

  /** @param {Row} row @param {string[][]} drafted */
  #marksOf({ id, path, current, unread, busy, shared }, drafted) {
    const isOpen = String(path) === String(this.#open?.path);
    const asks = current && openQuestions.some(({ key }) => key === path[0]);
    const hasDraft = !isOpen && drafted.some((each) => String(each) === String(path));
    return { isOpen, unread: unread && !isBeingRead(id), asks, works: busy && !asks, hasDraft, shared };
  }
}

/** @param {Row} row @param {Record<string, boolean | undefined>} marks */
function chatLink({ path, title, updated }, { isOpen, unread, asks, works, hasDraft, shared }) {
  const badges = [
    asks && badge("needs approval", "warn"),
    works && badge("working"),
    hasDraft && badge("draft"),
    shared && badge("shared"),
  ];
  return h(
    "a",
    {
      href: addressOf(["chat", ...path]),
      title,
      className: unread ? "unread" : "",
      ariaCurrent: isOpen ? "true" : null,
    },
    h("b", "", title),
    unread && h("i", { className: "dot", role: "img", ariaLabel: "unread" }),
    h("small", "", updated ? shortTime(updated) : "Empty", ...badges),
  );
}

/** @param {Hit} hit @param {string[]} words */
function hitLink({ chat, seq, at, snippet }, words) {
  const href = addressOf(["chat", ...chat.path, "at", String(seq)]);
  return h(
    "a",
    { href },
    h("b", "", chat.title),
    h("span", "snippet", marked(snippet, words)),
    h("small", "", shortTime(at)),
  );
}
