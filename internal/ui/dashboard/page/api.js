/** @import { Frame, Routes } from "../chat-types.js" */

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

/** @param {string} route @param {object} body @param {string} [secret] in place of the pass */
export async function post(route, body, secret) {
  const headers = { ...credentials(secret), "Content-Type": "application/json" };
  const response = await fetch(`chela/${route}`, { method: "POST", headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The gateway does not answer. `chela dashboard` starts it.");
  });
  if (response.ok) return response;
  if (response.status === 401 && secret === undefined) signOut();
  const problem = await response.json().catch(() => undefined); // a proxy's may be HTML
  throw new Refusal(problem?.error?.message ?? `The gateway answered ${response.status}.`, response.status);
}

/** Yields the frames of a turn, up to the one with its answer. @param {Response} response @returns {AsyncGenerator<Frame>} */
export async function* frames(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ; ) {
    const chunk = await reader?.read().catch(() => undefined);
    if (!chunk || chunk.done) throw new Error("The connection to the gateway broke before the turn ended.");
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines.filter((each) => each.startsWith("data: "))) {
      const frame = JSON.parse(line.slice("data: ".length));
      yield frame;
      if (frame.answer) return;
    }
  }
}
