/** @import { Chat, Item, Message, View } from "../chat-types.js" */
import { addressOf, here } from "./address.js";
import { call } from "./api.js";
import { ChatList } from "./chatlist.js";
import { Composer } from "./composer.js";
import { fill, h, icon, iconButton, randomId, reason } from "./dom.js";
import { openQuestions, questions } from "./questions.js";
import { subscribe } from "./stream.js";
import { Thread } from "./thread.js";

/** How many conversations stay drawn, so that going back to one is immediate. */
const KEPT_THREADS = 8;
/** The address at which a phone shows the list, in place of a conversation. */
const LIST = "list";

/**
 * Chat's address is a conversation's path, after which "at" and an entry's number may name a message.
 * @param {string} agent
 * @returns {View}
 */
export function chatView(agent) {
  /** The latest to be opened comes last. @type {Map<string, Thread>} */
  const threads = new Map();
  let path = [`agent:${agent}:main`];
  /** The conversation that New has opened, until something is sent there. @type {string[] | undefined} */
  let fresh;

  const list = new ChatList(agent, startChat);
  const composer = new Composer(agent, { sending, drafted: () => list.draw() });
  const heading = titleBar(() => thread().chat, refreshAll);
  const [stage, readOnly] = [h("div", "stage"), h("p", "muted read-only")];
  const card = h("section", "card", heading.element, stage, composer.element, readOnly);
  const element = h("div", "view chat", list.element, card);

  function thread() {
    const name = String(path);
    const found = threads.get(name) ?? new Thread(path, { changed: drawFrame, edit, retry });
    threads.delete(name);
    threads.set(name, found);
    if (threads.size > KEPT_THREADS) threads.delete([...threads.keys()][0]);
    return found;
  }

  /** Draws all that is round the messages. */
  function drawFrame() {
    const { chat, isBusy, isWritable } = thread();
    heading.draw();
    composer.element.hidden = Boolean(chat) && !isWritable;
    composer.canStop = isBusy || openQuestions.some(({ key }) => key === path[0]);
    readOnly.hidden = !composer.element.hidden;
    if (chat && !isWritable) readOnly.textContent = whyReadOnly(chat);
    list.open = chat ?? { path, title: "…" };
  }

  /** @param {Item} item @returns {Message} */
  function messageOf({ kind, seq, text = "", files = [] }) {
    return { text, files, edit: kind === "user" ? { conversation: thread().chat?.id ?? 0, seq } : undefined };
  }

  /** @param {Item} item */
  function edit(item) {
    composer.restore(messageOf(item));
  }

  /** @param {Item} item */
  function retry(item) {
    if (!thread().isBusy) composer.send(messageOf(item));
  }

  /** @param {Promise<unknown>} sent */
  function sending(sent) {
    if (String(path) === String(fresh)) fresh = undefined;
    return thread().whileSending(sent);
  }

  function startChat() {
    fresh ??= [`agent:${agent}:explicit:chat-${randomId()}`];
    location.hash = addressOf(["chat", ...fresh]);
    show(fresh); // What is typed next must not wait for the address to take effect.
    composer.input.focus();
  }

  function refreshAll() {
    return Promise.all([list.refresh(), thread().refresh()]);
  }

  /** @param {string[]} parts */
  function show(parts) {
    const seq = parts.length > 2 && parts.at(-2) === "at" ? Number(parts.at(-1)) : 0;
    element.classList.toggle("listing", parts[0] === LIST);
    if (parts[0] && parts[0] !== LIST) path = seq ? parts.slice(0, -2) : parts;
    if (!parts[0] && here().view === "chat") history.replaceState(null, "", addressOf(["chat", ...path]));
    if (thread().element.parentNode !== stage) fill(stage, thread().element);
    composer.open(path);
    thread().draw();
    if (!seq) return refreshAll();
    history.replaceState(null, "", addressOf(["chat", ...path])); // A reload is to show the end.
    return Promise.all([list.refresh(), thread().reveal(seq)]);
  }

  card.ondragover = (event) => {
    if (event.dataTransfer?.types.includes("Files") && thread().isWritable) event.preventDefault();
  };
  card.ondrop = (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    composer.attach(event.dataTransfer.files);
  };
  /** @type {(act: () => unknown) => () => unknown} */
  const ifShown = (act) => () => element.isConnected && act();
  subscribe("changed", ifShown(refreshAll));
  subscribe("turn_end", ifShown(refreshAll));
  subscribe(
    "draft",
    ifShown(() => thread().drawDraft()),
  );
  subscribe(
    "away",
    ifShown(() => thread().drawDraft()),
  );
  questions.addEventListener(
    "change",
    ifShown(() => thread().draw()),
  );
  document.addEventListener(
    "visibilitychange",
    ifShown(() => thread().draw()),
  );
  return { element, refresh: show };
}

/** @param {Chat} chat */
function whyReadOnly({ earlier, automatic }) {
  if (earlier) return "Only to read, since a new conversation has taken this one’s place.";
  if (automatic) return "Only to read, since the assistant works here by itself.";
  return "Only to read here, since a reply would not reach this conversation’s other readers.";
}

/** Shows a conversation's title, which can be changed. @param {() => Chat | undefined} current @param {() => unknown} renamed */
function titleBar(current, renamed) {
  const title = h("h2");
  const field = h("input", { ariaLabel: "Title", placeholder: "Title", hidden: true, enterKeyHint: "done" });
  const back = h(
    "a",
    { className: "button quiet to-list", ariaLabel: "All conversations" },
    icon("M15 5l-7 7 7 7"),
    "Chats",
  );
  /** The conversation whose title is being typed. @type {Chat | undefined} */
  let editing;
  /** @param {Chat} [chat] */
  const edit = (chat) => {
    editing = chat;
    [field.hidden, title.hidden] = [!chat, Boolean(chat)];
    field.value = chat?.title ?? "";
    field.setCustomValidity("");
    field.focus();
    field.select();
  };
  const save = async () => {
    const chat = editing;
    if (!chat || field.value === chat.title) return edit();
    try {
      await call("rename", { id: chat.id, title: field.value });
      edit();
      renamed();
    } catch (error) {
      field.setCustomValidity(reason(error));
      field.reportValidity();
    }
  };
  const rename = iconButton("Rename", "M5 19l1-4L16 5l3 3L9 18zM14 7l3 3", () => edit(current()));
  field.onblur = save;
  field.onkeydown = ({ key, isComposing }) => {
    if (key === "Enter" && !isComposing) field.blur();
    if (key === "Escape") edit();
  };
  const draw = () => {
    const chat = current();
    title.textContent = chat?.title ?? "";
    rename.hidden = !chat?.id;
    back.href = addressOf(["chat", LIST]);
  };
  return { element: h("header", "", back, title, field, rename), draw };
}
