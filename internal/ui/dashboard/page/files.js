// A file needs the pass, which no address may hold. So each is fetched, and shown from the browser's memory.

/** @import { Attachment } from "../chat-types.js" */
import { request } from "./api.js";
import { button, fill, h, icon, reason } from "./dom.js";

export const CLIP = "M19 11l-8 8a4.5 4.5 0 0 1-6.4-6.4l8.2-8.2a3 3 0 0 1 4.3 4.3l-8.2 8.1a1.5 1.5 0 0 1-2.1-2.1L14 7.5";
const PICTURES = [".png", ".jpg", ".jpeg", ".gif", ".webp"];
/** How long the browser has to save a file, before its copy in memory is dropped. */
const SAVE_MS = 60_000;

/** @type {(path: string[], more: Record<string, string>) => URLSearchParams} */
const queryOf = (path, more) => new URLSearchParams([...path.map((part) => ["path", part]), ...Object.entries(more)]);

/** Saves a file for a later message. @param {string[]} path @param {File} file @returns {Promise<Attachment>} */
export async function upload(path, file) {
  return (await request(`upload?${queryOf(path, { name: file.name })}`, file)).json();
}

/** @param {string[]} path @param {Omit<Attachment, "name">} file */
async function download(path, { ref = "", blob = "" }) {
  return (await request(`download?${queryOf(path, { ref, blob })}`, "")).blob();
}

/** @type {(name: string) => boolean} */
export const isPicture = (name) => PICTURES.some((ending) => name.toLowerCase().endsWith(ending));

/** Shows a picture, which a click enlarges. It is fetched when it comes into view. @param {string[]} path @param {Attachment} file */
export function picture(path, file) {
  const image = h("img", { alt: file.name });
  const frame = h("button", { type: "button", className: "picture", ariaLabel: `Enlarge ${file.name}` });
  const fail = () => frame.replaceWith(h("span", "muted", `${file.name} cannot be shown.`));
  /** @param {Blob} content */
  const show = (content) => {
    image.onload = () => URL.revokeObjectURL(image.src);
    image.onerror = fail;
    image.src = URL.createObjectURL(content);
    fill(frame, image).onclick = () => enlarge(content, file.name);
  };
  const watcher = new IntersectionObserver((sightings) => {
    if (!sightings.some((each) => each.isIntersecting)) return;
    watcher.disconnect();
    download(path, file).then(show, fail);
  });
  watcher.observe(frame);
  return frame;
}

/** @param {Blob} content @param {string} name */
function enlarge(content, name) {
  const src = URL.createObjectURL(content);
  const dialog = h("dialog", "lightbox", h("img", { src, alt: name }));
  dialog.append(button("Close", () => {}));
  dialog.onclick = () => dialog.close();
  dialog.onclose = () => {
    dialog.remove();
    URL.revokeObjectURL(src);
  };
  document.body.appendChild(dialog).showModal();
}

/** Names a file, which a click saves if the gateway has it. @param {string[]} path @param {Attachment} file */
export function fileChip(path, file) {
  const label = h("span", "", file.name);
  if (!file.ref && !file.blob) return h("span", "chip", icon(CLIP), label);
  const save = async () => {
    try {
      const href = URL.createObjectURL(await download(path, file));
      h("a", { href, download: file.name }).click();
      setTimeout(() => URL.revokeObjectURL(href), SAVE_MS);
    } catch (error) {
      label.textContent = `Not saved: ${reason(error)}`;
    }
  };
  return h(
    "button",
    { type: "button", className: "chip", title: `Save ${file.name}`, onclick: save },
    icon(CLIP),
    label,
  );
}
