/** @import { Routes } from "../chat-types.js" */

// Unlike a cookie, local storage is not sent to the host's other ports.
const PASS = "chela pass";
const LONGEST_PRESS_MS = 500;

/** An answer that is no success. */
export class Refusal extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** The header with which the page is let in. */
export const credentials = (secret = localStorage.getItem(PASS)) => ({ Authorization: `Bearer ${secret}` });

export const isSignedIn = () => localStorage.getItem(PASS) !== null;

/** Trades the token, or a link's code, for a pass. @param {string} secret */
export async function signIn(secret) {
  // A header takes bytes, and a password may have any letters.
  const bytes = String.fromCharCode(...new TextEncoder().encode(secret.trim()));
  localStorage.setItem(PASS, await (await post("sign-in", {}, bytes)).json());
}

export function signOut() {
  localStorage.removeItem(PASS);
  dispatchEvent(new Event("signedout"));
}

// An answer redraws, and a button that is replaced between a press and its release gets no click.
let released = Promise.resolve();
addEventListener("pointerdown", () => {
  released = new Promise((done) => {
    addEventListener("pointerup", () => setTimeout(done), { once: true });
    setTimeout(done, LONGEST_PRESS_MS); // a menu of the browser's takes the release
  });
});

/**
 * @template {keyof Routes} Route
 * @param {Route} route
 * @param {object} query
 * @returns {Promise<Routes[Route]>}
 */
export async function call(route, query = {}) {
  const answer = await (await post(route, query)).json();
  await released;
  return answer;
}

/** @type {(route: string, body: object, secret?: string) => Promise<Response>} */
export const post = (route, body, secret) => request(route, JSON.stringify(body), secret);

/** @param {string} route @param {BodyInit} body @param {string} [secret] in place of the pass */
export async function request(route, body, secret) {
  const response = await fetch(`chela/${route}`, { method: "POST", headers: credentials(secret), body }).catch(() => {
    throw new Error("The gateway does not answer. `chela dashboard` starts it.");
  });
  if (response.ok) return response;
  if (response.status === 401 && secret === undefined) signOut();
  const problem = await response.json().catch(() => undefined); // a proxy's may be HTML
  throw new Refusal(problem?.error?.message ?? `The gateway answered ${response.status}.`, response.status);
}

/**
 * Lets work be asked for at any rate. It runs once at a time, and all who ask meanwhile share its next run.
 * @param {() => Promise<void>} work which must not fail
 * @returns {() => Promise<void>}
 */
export function coalesce(work) {
  let latest = Promise.resolve();
  let hasBegun = true;
  return () => {
    if (!hasBegun) return latest;
    hasBegun = false;
    latest = latest.then(() => {
      hasBegun = true;
      return work();
    });
    return latest;
  };
}
