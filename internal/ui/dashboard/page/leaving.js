import { confirmed } from "./dom.js";

/** @type {Set<() => string | false | undefined>} */
const guards = new Set();

const unsaved = () => [...guards].map((describe) => describe()).filter(Boolean);

/**
 * Has the page ask before it is closed, reloaded or signed out of, while something would be lost.
 * @param {() => string | false | undefined} describe says so in a sentence, or returns nothing if all is saved
 * @returns {() => void} what ends that
 */
export function guardLeaving(describe) {
  guards.add(describe);
  return () => guards.delete(describe);
}

/** Asks whether to sign out, if something would be lost. After a yes, nothing is guarded any more. */
export async function mayLeave() {
  const losses = unsaved();
  if (losses.length && !(await confirmed("Sign out and lose this?", losses.join(" "), "Sign out anyway"))) return false;
  guards.clear();
  return true;
}

addEventListener("beforeunload", (event) => unsaved().length && event.preventDefault());
