import { confirmed } from "./dom.js";

/** @type {Set<() => string | false | undefined>} */
const guards = new Set();

/** @type {typeof guards} */
const reminders = new Set();

const unsaved = (from = guards) => [...from].map((describe) => describe()).filter(Boolean);

/**
 * Has the page ask before it is closed, reloaded or signed out of, while something would be lost.
 * @param {() => string | false | undefined} describe says so in a sentence, or returns nothing if all is saved
 * @returns {() => void} what ends that
 */
export function guardLeaving(describe) {
  guards.add(describe);
  return () => guards.delete(describe);
}

/** Has only a sign-out ask, about what is unsaved but outlasts a reload. @type {(describe: () => string | false) => void} */
export const remindAtSignOut = (describe) => void reminders.add(describe);

/** Asks whether to sign out, if something would be lost. After a yes, nothing is guarded any more. */
export async function mayLeave() {
  const warning = [...unsaved(), ...unsaved(reminders)].join(" ");
  if (warning && !(await confirmed("Sign out with unsaved changes?", warning, "Sign out anyway"))) return false;
  guards.clear();
  return true;
}

addEventListener("beforeunload", (event) => unsaved().length && event.preventDefault());
