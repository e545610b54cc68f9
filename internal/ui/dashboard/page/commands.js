/** @import { Command } from "../chat-types.js" */
import { call } from "./api.js";
import { fill, h } from "./dom.js";

/** Offers the commands and skills that start with what has been typed. */
export class CommandMenu {
  element = h("div", { className: "offers", role: "listbox", id: "commands", ariaLabel: "Commands" });

  #agent;
  #input;
  /** @type {Command[]} */
  #commands = [];
  /** @type {Command[]} */
  #offered = [];
  #chosen = 0;

  /** @param {string} agent @param {HTMLTextAreaElement} input */
  constructor(agent, input) {
    this.#agent = agent;
    this.#input = input;
    input.setAttribute("aria-controls", this.element.id);
    input.addEventListener("input", () => this.#offer());
    input.addEventListener("blur", () => this.close());
    this.element.onmousedown = (event) => event.preventDefault(); // The focus stays with the text.
  }

  /** Asks the gateway for the commands. After a failure, the ones from before stay. */
  async load() {
    this.#commands = await call("commands", { agent: this.#agent }).catch(() => this.#commands);
    if (document.activeElement === this.#input && !this.#offered.length) this.#offer();
  }

  close() {
    this.#show([], 0);
  }

  #offer() {
    const typed = this.#input.value.trimStart().toLowerCase();
    const matching = this.#commands.filter(({ name }) => typed && name.startsWith(typed));
    const exact = matching.findIndex(({ name }) => name === typed);
    this.#show(matching, Math.max(exact, 0));
  }

  /** @param {Command[]} offered @param {number} chosen */
  #show(offered, chosen) {
    [this.#offered, this.#chosen] = [offered, chosen];
    const options = offered.map(({ name, summary }, i) => {
      const state = { role: "option", id: `command-${i}`, ariaSelected: String(i === chosen), tabIndex: -1 };
      const content = [h("code", "", name), h("span", "muted", summary)];
      return h("button", { type: "button", ...state, onclick: () => this.#complete(name) }, content);
    });
    fill(this.element, options);
    options[chosen]?.scrollIntoView({ block: "nearest" });
    this.#input.setAttribute("aria-activedescendant", options[chosen]?.id ?? "");
  }

  /** @param {string} name */
  #complete(name) {
    this.#input.value = `${name} `;
    this.#input.focus();
    this.#input.dispatchEvent(new Event("input"));
  }

  /** Acts on a key, and reports whether it was the menu's. Enter on a command that is typed in full is not. @param {string} key */
  takes(key) {
    const { length } = this.#offered;
    if (!length) return false;
    const { name } = this.#offered[this.#chosen];
    const move = { ArrowUp: -1, ArrowDown: 1 }[key];
    if (move) this.#show(this.#offered, (this.#chosen + move + length) % length);
    else if (key === "Escape") this.close();
    else if (key === "Tab" || (key === "Enter" && name !== this.#input.value.trim().toLowerCase()))
      this.#complete(name);
    else return false;
    return true;
  }
}
