// What has been typed in each conversation and not sent. It is kept in the browser, so that a reload loses none.

/** @import { Message } from "../chat-types.js" */
import { count } from "./format.js";
import { remindAtSignOut } from "./leaving.js";

/** A message that is being written. While it is an edit, it also has the one that it has put aside. @typedef {Message & {aside?: Message}} Unsent */

const PREFIX = "chela message ";

/** Holds what the browser's storage has no room for. @type {Map<string, string>} */
const overflow = new Map();

/** @type {(path: string[]) => string} */
const nameOf = (path) => PREFIX + JSON.stringify(path);

const names = () =>
  [...new Set([...Object.keys(localStorage), ...overflow.keys()])].filter((n) => n.startsWith(PREFIX));

/** @param {string[]} path @returns {Unsent} */
export function draftOf(path) {
  const json = overflow.get(nameOf(path)) ?? localStorage.getItem(nameOf(path));
  return { text: "", files: [], ...JSON.parse(json ?? "{}") };
}

/** @param {string[]} path @param {Unsent} draft */
export function saveDraft(path, draft) {
  const name = nameOf(path);
  overflow.delete(name);
  if (!draft.text && !draft.files.length && !draft.edit) return localStorage.removeItem(name);
  try {
    localStorage.setItem(name, JSON.stringify(draft));
  } catch {
    overflow.set(name, JSON.stringify(draft));
  }
}

/** Returns the paths of the conversations that have a draft. @returns {string[][]} */
export const draftedPaths = () => names().map((name) => JSON.parse(name.slice(PREFIX.length)));

remindAtSignOut(() => names().length > 0 && `Chat has ${count(names().length, "draft")}, which this browser keeps.`);
