/** @import { Message } from "../chat-types.js" */
/** @import { Unsent } from "./drafts.js" */
import { call } from "./api.js";
import { CommandMenu } from "./commands.js";
import { button, fill, h, icon, iconButton, notice, randomId, reason } from "./dom.js";
import { draftOf, saveDraft } from "./drafts.js";
import { CLIP, upload } from "./files.js";
import { guardLeaving } from "./leaving.js";

const MOST_ROWS = 8;
/** On a phone, Enter starts a new line, as there is no Shift to hold. */
const hasKeyboard = !matchMedia("(pointer: coarse)").matches;

/** @type {(first: Unsent, second: Message) => Unsent} */
const joined = (first, second) => ({
  ...first,
  text: [first.text, second.text].filter(Boolean).join("\n\n"),
  files: [...first.files, ...second.files],
});

/** Where messages are written. It shows the draft of one conversation at a time. */
export class Composer {
  input = h("textarea", { rows: 1, placeholder: "Write a message", ariaLabel: "Message" });
  #picker = h("input", { type: "file", multiple: true, hidden: true });
  #editing = h(
    "p",
    "editing",
    "Editing an earlier message",
    button("Cancel", () => this.#endEdit(), "quiet"),
  );
  #chips = h("div", "chips");
  #problem = h("div", "problem");
  #stop = button("Stop", () => this.#stopTurn());
  #send = h("button", "button primary", "Send");
  element = h("form", "composer");

  #menu;
  #owner;
  /** @type {string[]} */
  #path = [];
  /** @type {Set<{path: string[], name: string}>} */
  #uploads = new Set();
  /** Files leave one after another, so that they keep their order and leave the browser's few connections free. @type {Promise<unknown>} */
  #uploading = Promise.resolve();
  /** Messages leave one after another, so that they arrive in order. @type {Promise<unknown>} */
  #outgoing = Promise.resolve();
  #unanswered = 0;
  /** The id of each message that may not have arrived, by its JSON. Sent again under that, it counts once. @type {Map<string, string>} */
  #ids = new Map();

  /**
   * @param {string} agent
   * @param {{sending: (sent: Promise<unknown>) => Promise<unknown>, drafted: () => void}} owner
   */
  constructor(agent, owner) {
    this.#owner = owner;
    this.#menu = new CommandMenu(agent, this.input);
    const attach = iconButton("Attach files", CLIP, () => this.#picker.click());
    const row = h("div", "row", attach, this.input, this.#stop, this.#send);
    fill(this.element, this.#menu.element, this.#problem, this.#editing, this.#chips, row, this.#picker);
    this.element.onsubmit = (event) => {
      event.preventDefault();
      this.#submit();
    };
    this.input.onfocus = () => this.#menu.load();
    this.input.oninput = () => this.#update(this.#path, (draft) => ({ ...draft, text: this.input.value }));
    this.input.onkeydown = (event) => this.#press(event);
    this.input.onpaste = (event) => {
      const pasted = event.clipboardData;
      if (pasted?.files.length && !pasted.getData("text/plain")) this.attach(pasted.files);
    };
    this.#picker.onchange = () => {
      this.attach(this.#picker.files ?? []);
      this.#picker.value = "";
    };
    addEventListener("storage", () => this.#draw()); // Another tab has changed a draft.
    guardLeaving(() => this.#uploads.size + this.#unanswered > 0 && "A message or a file is still on its way.");
  }

  /** @param {string[]} path */
  open(path) {
    if (String(path) === String(this.#path)) return;
    this.#path = path;
    this.#menu.close();
    fill(this.#problem);
    this.#draw();
  }

  /** @param {boolean} canStop */
  set canStop(canStop) {
    this.#stop.hidden = !canStop;
  }

  /** Puts a message back in the text field. One that is an edit puts the draft aside, and any other joins it. @param {Message} message */
  restore(message) {
    this.#update(this.#path, ({ aside, ...draft }) =>
      message.edit ? { ...message, aside: aside ?? draft } : joined({ ...draft, aside }, message),
    );
    this.input.focus();
  }

  /** Uploads files for the next message. @param {Iterable<File>} files */
  attach(files) {
    const path = this.#path;
    fill(this.#problem);
    for (const file of files) {
      const pending = { path, name: file.name };
      this.#uploads.add(pending);
      this.#uploading = this.#uploading
        .then(() => upload(path, file))
        .then((saved) => this.#update(path, (draft) => joined(draft, { text: "", files: [saved] })))
        .catch((error) => this.#showProblem(`${file.name} was not attached: ${reason(error)}`))
        .finally(() => this.#uploads.delete(pending) && this.#draw());
    }
    this.#draw();
  }

  /** Sends a message to the open conversation. If that fails, the message goes back into its draft. @param {Message} message */
  async send({ text, files, edit }) {
    const path = this.#path;
    const body = { path, text, edit, files: files.map(({ ref }) => ref) };
    const json = JSON.stringify(body);
    const id = this.#ids.get(json) ?? randomId();
    this.#ids.delete(json);
    const sent = this.#outgoing.then(() => call("send", { id, ...body }));
    this.#unanswered++;
    this.#outgoing = sent.catch(() => {}).then(() => this.#unanswered--);
    fill(this.#problem);
    try {
      await this.#owner.sending(sent);
    } catch (error) {
      this.#ids.set(json, id);
      this.#update(path, (draft) => (edit ? { text, files, edit, aside: draft } : joined({ text, files }, draft)));
      this.#showProblem(`Not sent: ${reason(error)}`);
    }
  }

  #submit() {
    const { aside, ...message } = draftOf(this.#path);
    message.text = message.text.replace(/^\s*\n/, "").trimEnd(); // The first line keeps its margin, as it may be code.
    if (this.#send.disabled || (!message.text && !message.files.length)) return;
    this.#update(this.#path, () => aside ?? { text: "", files: [] });
    this.#menu.close();
    this.input.focus();
    this.send(message);
  }

  #endEdit() {
    this.#update(this.#path, ({ aside }) => aside ?? { text: "", files: [] });
  }

  async #stopTurn() {
    this.#stop.disabled = true;
    const path = this.#path;
    const stopped = this.#outgoing.then(() => call("stop", { path }));
    await this.#owner.sending(stopped).catch((error) => this.#showProblem(reason(error)));
    this.#stop.disabled = false;
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const { key, shiftKey, ctrlKey, metaKey, isComposing } = event;
    if (shiftKey || isComposing) return;
    if (this.#menu.takes(key)) return event.preventDefault();
    if (key === "Escape" && draftOf(this.#path).edit) this.#endEdit();
    if (key !== "Enter" || !(hasKeyboard || ctrlKey || metaKey)) return;
    event.preventDefault();
    this.#submit();
  }

  /** @param {string} text */
  #showProblem(text) {
    this.#problem.append(notice(text, "bad"));
  }

  /** @param {string[]} path @param {(draft: Unsent) => Unsent} change */
  #update(path, change) {
    saveDraft(path, change(draftOf(path)));
    this.#draw();
    this.#owner.drafted();
  }

  #draw() {
    const path = this.#path;
    const { text, files, edit } = draftOf(path);
    if (this.input.value !== text) this.input.value = text;
    this.input.rows = Math.min(MOST_ROWS, text.split("\n").length);
    this.#editing.hidden = !edit;
    const uploading = [...this.#uploads].filter((each) => String(each.path) === String(path));
    this.#send.disabled = uploading.length > 0;
    const chips = files.map(({ name, ref }) => {
      const remove = () =>
        this.#update(path, (draft) => ({ ...draft, files: draft.files.filter((f) => f.ref !== ref) }));
      return h(
        "span",
        "chip",
        icon(CLIP),
        h("span", "", name),
        iconButton(`Remove ${name}`, "M7 7l10 10M17 7L7 17", remove),
      );
    });
    const pending = uploading.map(({ name }) =>
      h("span", { className: "chip", ariaBusy: "true" }, h("span", "", `Uploading ${name}…`)),
    );
    fill(this.#chips, chips, pending);
  }
}
