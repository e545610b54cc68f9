/** @import { Address, Chat, Command, Overview, View } from "../chat-types.js" */
import { call } from "./api.js";
import { badge, button, fill, h, notice, reason } from "./dom.js";
import { moment } from "./format.js";
import { Thread } from "./thread.js";

const POLL_MS = 4000;

/** @typedef {{name: string, title: string, address: Address, chat?: Chat}} Row a conversation, stored or not yet */

/** @param {string} agent @param {Overview} overview @returns {View} */
export function chatView(agent, overview) {
  const [list, stage, problem] = [h("ul", "rows"), h("div", "stage"), h("div", "problem")];
  const main = { agent, key: `agent:${agent}:main` };
  /** Those that need no message to be listed. @type {Row[]} */
  const own = [{ name: main.key, title: "Main", address: main }];
  /** @type {Map<string, Thread>} */
  const threads = new Map();
  let { chats } = overview;
  let open = own[0];
  let drawn = "";
  let [latest, applied] = [0, 0]; // listings can come back out of order
  const box = composer(overview.commands, send, () => threadOf(open).stop().catch(complain));
  const readOnly = h(
    "p",
    "muted read-only",
    "Only to read here, since a reply would not reach this conversation’s other readers.",
  );

  /** @param {Row} row */
  function threadOf(row) {
    const thread = threads.get(row.name) ?? new Thread(row.address);
    threads.set(row.name, thread);
    return thread;
  }

  /** @param {unknown} error */
  const complain = (error) => fill(problem, notice(reason(error), "bad"));

  function draw() {
    const rows = rowsOf(
      own,
      chats.filter((chat) => chat.address.agent === agent),
    );
    open = rows.find((row) => row.name === open.name) ?? rows[0];
    const thread = threadOf(open);
    if (thread.element.parentNode !== stage) fill(stage, thread.element);
    box.element.hidden = Boolean(open.chat && (open.chat.shared || !open.chat.current));
    readOnly.hidden = !box.element.hidden;
    box.stopper.hidden = !thread.running;

    const state = JSON.stringify([open.name, rows]);
    if (state === drawn) return; // redrawing would take the focus
    drawn = state;
    const hadFocus = list.contains(document.activeElement);
    fill(
      list,
      ...rows.map((row) =>
        h(
          "li",
          "",
          chatButton(row, row === open, () => choose(row)),
        ),
      ),
    );
    if (hadFocus) list.querySelector(/** @type {"button"} */ ("button[aria-current]"))?.focus();
  }

  /** @param {Row} row */
  function choose(row) {
    open = row;
    return refresh();
  }

  async function refresh() {
    const asked = ++latest;
    draw();
    try {
      const listed = await call("overview");
      if (asked < applied) return;
      [chats, applied] = [listed.chats, asked];
      draw();
      await threadOf(open).sync(open.chat);
      fill(problem);
    } catch (error) {
      complain(error);
    }
  }

  /** @param {string} text */
  async function send(text) {
    const command = overview.commands.find(({ name }) => name === text.toLowerCase().split(/[\s:]/)[0]);
    const sending = threadOf(open).send(text, command);
    draw();
    const taken = await sending;
    await refresh();
    return taken;
  }

  function startChat() {
    const title = `chat-${new Date().toLocaleString("sv").replaceAll(":", "").replace(" ", "-")}`;
    const key = `agent:${agent}:explicit:${title}`;
    own.splice(1, 0, { name: key, title, address: { agent, key } });
    choose(own[1]);
    box.input.focus();
  }

  const chooser = h("aside", "chats", h("header", "", h("h1", "", "Chat"), button("New", startChat)), list);
  const element = h("div", "view chat", chooser, h("section", "card", stage, problem, box.element, readOnly));
  setInterval(() => element.isConnected && !document.hidden && refresh(), POLL_MS);
  return { element, refresh };
}

/** Lists the page's own conversations, and then all others. @param {Row[]} own @param {Chat[]} chats @returns {Row[]} */
function rowsOf(own, chats) {
  const rows = own.map((row) => ({
    ...row,
    chat: chats.find((chat) => chat.current && chat.address.key === row.name),
  }));
  const others = chats.filter((chat) => !rows.some((row) => row.chat === chat));
  return [
    ...rows,
    ...others.map((chat) => ({
      name: JSON.stringify([chat.address, chat.shared]),
      title: chat.title,
      address: chat.address,
      chat,
    })),
  ];
}

/** @param {Row} row @param {boolean} isOpen @param {() => void} onclick */
function chatButton({ title, chat }, isOpen, onclick) {
  const about = h("small", "", chat ? moment(chat.updated) : "Empty", chat?.shared && badge("shared"));
  return h("button", { onclick, title, ariaCurrent: isOpen ? "true" : null }, h("b", "", title), about);
}

/** @param {Command[]} commands @param {(text: string) => Promise<boolean>} send @param {() => void} stop */
function composer(commands, send, stop) {
  const input = h("textarea", { rows: 1, placeholder: "Write a message", ariaLabel: "Message" });
  const offers = h("div", "offers");
  const stopper = button("Stop", stop);
  const element = h("form", "composer", offers, input, stopper, h("button", "button primary", "Send"));

  /** @param {string} text */
  function write(text) {
    input.value = text;
    input.focus();
    adapt();
  }
  function adapt() {
    input.rows = Math.min(8, input.value.split("\n").length);
    const typed = input.value.trimStart();
    const matching = commands.filter(({ name }) => typed && name.startsWith(typed));
    fill(
      offers,
      ...matching.map((c) =>
        h(
          "button",
          { type: "button", onclick: () => write(`${c.name} `) },
          h("code", "", c.name),
          h("span", "muted", c.summary),
        ),
      ),
    );
  }

  input.oninput = adapt;
  input.onkeydown = (event) => {
    const first = offers.querySelector("button");
    if (event.shiftKey || event.isComposing) return;
    if (event.key === "Enter") element.requestSubmit();
    else if (event.key === "Tab" && first) first.click();
    else return;
    event.preventDefault();
  };
  element.onsubmit = async (event) => {
    event.preventDefault();
    const text = input.value.trim();
    if (!text) return;
    write("");
    if (!(await send(text)) && !input.value) write(text);
  };
  return { element, input, stopper };
}
