// The turns that are under way, with what each has written that is not stored yet.

/** @import { Chat, Draft } from "../chat-types.js" */
import { subscribe } from "./stream.js";

/** A turn's draft has all of its blocks. @type {Map<string, {key: string, shared: boolean, draft?: Draft}>} */
const turns = new Map();

subscribe("ready", () => turns.clear());
subscribe("away", () => turns.clear());
subscribe("turn_start", ({ turn, conversation }) => turns.set(turn, conversation));
subscribe("turn_end", ({ turn }) => turns.delete(turn));
subscribe("draft", ({ turn, conversation, draft }) => {
  const kept = turns.get(turn)?.draft?.blocks.slice(0, draft.keep) ?? [];
  turns.set(turn, { ...conversation, draft: { ...draft, blocks: [...kept, ...draft.blocks] } });
});

/** Returns the turn that the gateway has under way in a conversation. @param {Chat} chat */
export const turnIn = (chat) =>
  [...turns.values()].find(({ key, shared }) => !chat.earlier && key === chat.address.key && shared === chat.shared);
