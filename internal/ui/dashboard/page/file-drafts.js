// An unsaved edit is kept in the browser's local storage from its first key, until it is saved or dropped.

import { remindAtSignOut } from "./leaving.js";

/** @typedef {{text: string, was: string}} Draft an edit, and the text that it started from */

const PREFIX = "chela file draft ";

/** @type {(agent: string, name: string) => string} */
export const draftKey = (agent, name) => `${PREFIX}${agent}/${name}`;

/** @param {string} start */
const keysAfter = (start) =>
  Object.keys(localStorage)
    .filter((key) => key.startsWith(start))
    .map((key) => key.slice(start.length))
    .sort();

/** Names an agent's files that have a draft. @type {(agent: string) => string[]} */
export const draftNames = (agent) => keysAfter(draftKey(agent, ""));

/** @param {string} key @returns {Draft | undefined} */
export function readDraft(key) {
  try {
    const { text, was } = JSON.parse(localStorage.getItem(key) ?? "");
    return typeof text === "string" && typeof was === "string" ? { text, was } : undefined;
  } catch {
    return undefined;
  }
}

/** Stores a draft, or removes one that changes nothing. It reports false if the browser has no room. @param {string} key @param {Draft} draft */
export function writeDraft(key, draft) {
  try {
    if (draft.text === draft.was) localStorage.removeItem(key);
    else localStorage.setItem(key, JSON.stringify(draft));
    return true;
  } catch {
    return false;
  }
}

remindAtSignOut(() => {
  const names = keysAfter(PREFIX).flatMap((key) => (readDraft(PREFIX + key) ? key.slice(key.indexOf("/") + 1) : []));
  return (
    names.length > 0 &&
    `Your changes to ${names.join(", ")} are not saved. They stay in this browser, for when you sign in again.`
  );
});
