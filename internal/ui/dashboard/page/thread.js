/** @import { Address, Chat, Command, Entry } from "../chat-types.js" */
import { call, frames, post } from "./api.js";
import { button, empty, fill, h, notice, reason } from "./dom.js";
import { markdown } from "./markdown.js";
import { answerCall, bubble, liveTurn, stored } from "./messages.js";

/** As many entries as the gateway gives at once. */
const PAGE = 60;

/** @type {(entry: Entry, turn: HTMLElement) => boolean} */
const began = (entry, turn) => entry.role === "user" && Boolean(turn.dataset.text?.endsWith(entry.text));

/** Leaves of a live turn what no entry shows: a command with its answer, or how the turn ended. @param {HTMLElement} turn @param {Entry[]} entries */
function keepUnstored(turn, entries) {
  if (turn.matches(".command") && !entries.some((entry) => began(entry, turn))) return;
  turn.replaceChildren(...turn.querySelectorAll(".notice, .stopped"));
}

/** One conversation's messages: the latest page of those stored, and then the turns made here. */
export class Thread {
  #log = h("div", { className: "log", role: "log" });
  #earlier = button("Show earlier messages", () => this.#showEarlier(), "quiet");
  #welcome = empty("Nothing here yet", "Write to your assistant, or type `/` for the commands.");
  element = h("div", { className: "thread", tabIndex: 0 }, h("div", "", this.#earlier, this.#log, this.#welcome));
  /** The turns that are under way. */
  running = 0;

  #id = 0;
  #first = 0;
  #last = 0;
  /** Turns that were shown live, and whose entries are not to be shown again. @type {HTMLElement[]} */
  #live = [];
  #warned = new Set();

  /** @param {Address} address */
  constructor(address) {
    this.address = address;
    this.#earlier.hidden = true;
  }

  /** Adds what was stored since the last look. @param {Chat | undefined} chat as it is now listed */
  async sync(chat) {
    if (this.running) return;
    const [id, after] = [chat?.id ?? 0, chat?.id === this.#id ? this.#last : 0];
    const entries = id ? await call("transcript", { id, after }) : [];
    if (this.running || (id === this.#id && after !== this.#last)) return;

    const live = this.#live.splice(0);
    if (id !== this.#id || entries.length === PAGE) {
      fill(this.#log, ...live); // it is new, /new has replaced it, or there would be a gap
      this.#first = entries[0]?.seq ?? 0;
    }
    [this.#id, this.#last] = [id, entries.at(-1)?.seq ?? after];
    const [turn] = live;
    const own = live.length === 1 ? entries.findLastIndex((entry) => entry.role === "user" && !entry.tag) : -1;
    if (own >= 0 && began(entries[own], turn)) {
      turn.before(...stored(entries.slice(0, own)));
      const calls = [...turn.querySelectorAll("details")];
      for (const entry of entries.slice(own)) if (entry.role === "tool") answerCall(calls, entry);
    } else if (entries.length) {
      for (const each of live) keepUnstored(each, entries);
      this.#log.append(...stored(entries), ...live);
    }
    this.#earlier.hidden = this.#first <= 1;
    this.#welcome.hidden = this.#log.hasChildNodes();
  }

  async #showEarlier() {
    try {
      const entries = await call("transcript", { id: this.#id, before: this.#first });
      this.#log.prepend(...stored(entries));
      this.#first = entries[0]?.seq ?? 0;
      this.#earlier.hidden = this.#first <= 1;
    } catch (error) {
      this.#log.prepend(notice(reason(error), "bad"));
    }
  }

  /** Runs a turn, and reports whether the gateway took the message. @param {string} text @param {Command} [command] the one that it is */
  async send(text, command) {
    const turn = h("div", { className: "turn", ariaBusy: "true", "data-text": text }, bubble(text));
    turn.classList.toggle("command", Boolean(command));
    this.#log.append(turn);
    this.#live.push(turn);
    this.#welcome.hidden = true;
    this.element.scrollTop = 0;
    this.running++;
    let response;
    try {
      response = await post("turn", { address: this.address, message: { text }, approves: true, comesBack: true });
      const show = liveTurn(turn, this.#warned, command?.tabular ? (answer) => [h("pre", "", answer)] : markdown);
      for await (const frame of frames(response)) show(frame);
    } catch (error) {
      turn.append(notice(reason(error), "bad"));
    }
    turn.ariaBusy = null;
    this.running--;
    return response !== undefined;
  }

  async stop() {
    await post("turn", { address: this.address, message: { text: "/stop" } });
  }
}
