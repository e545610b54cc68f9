// The one connection over which the page learns what happens at the gateway.

/** @import { StreamEvents } from "../chat-types.js" */
import { credentials, isSignedIn, signOut } from "./api.js";

const RETRY_MS = 1000;
/** The gateway writes something every 15 seconds. A connection that is silent for this long has died. */
const SILENCE_MS = 40_000;

const tabs = new BroadcastChannel("chela stream");
const listeners = new EventTarget();
let following = new AbortController();
let away = false;

/** Reports whether the gateway has ceased to answer. */
export const isAway = () => away;

/**
 * Calls a listener for each event of a kind.
 * @template {keyof StreamEvents} Kind
 * @param {Kind} kind
 * @param {(event: StreamEvents[Kind]) => unknown} listener
 */
export function subscribe(kind, listener) {
  listeners.addEventListener(kind, (event) => listener(/** @type {CustomEvent} */ (event).detail));
}

/** @type {(kind: string, detail?: object) => unknown} */
const publish = (kind, detail = {}) => listeners.dispatchEvent(new CustomEvent(kind, { detail }));

/** @param {boolean} now */
function setAway(now) {
  if (away === now) return;
  away = now;
  publish(away ? "away" : "back");
}

/** Reads one connection to its end. @param {AbortSignal} unwanted */
async function read(unwanted) {
  const silence = new AbortController();
  const watch = () => setTimeout(() => silence.abort(), SILENCE_MS);
  let timer = watch();
  const signal = AbortSignal.any([unwanted, silence.signal]);
  const response = await fetch("chela/feed", { headers: credentials(), signal });
  if (response.status === 401) return signOut();
  if (!response.ok || !response.body) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    clearTimeout(timer);
    timer = watch();
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines.filter((each) => each.startsWith("data: "))) {
      const event = JSON.parse(line.slice("data: ".length));
      publish(event.kind, event);
    }
  }
}

/** Keeps the stream open until {@link unfollow}. */
export async function follow() {
  unfollow();
  following = new AbortController();
  const { signal } = following;
  tabs.postMessage("open");
  while (!signal.aborted) {
    await read(signal).catch(() => {}); // Every failure means that the gateway is away.
    if (signal.aborted) return;
    setAway(true);
    await new Promise((done) => setTimeout(done, RETRY_MS));
  }
}

export const unfollow = () => following.abort();

subscribe("ready", () => {
  setAway(false);
  publish("changed"); // Anything may have, while there was no connection.
});

// A browser opens only six connections to a host. So hidden tabs give theirs up when another tab opens one.
tabs.onmessage = () => {
  if (document.hidden) unfollow();
};
// A tab that comes back may have given up its connection, or lost it unawares while a phone slept.
document.addEventListener("visibilitychange", () => !document.hidden && isSignedIn() && follow());
