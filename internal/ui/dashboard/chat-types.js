// The JSON of the routes of the shell and of Chat, as far as the page reads it. Only the type checker loads this file.

/**
 * @typedef {{agent?: string, key?: string, sessionId?: string, sender?: string}} Address
 * @typedef {{id: number, path: string[], address: Address, title: string, updated?: string, shared: boolean,
 *   current: boolean, earlier: boolean, automatic: boolean, unread: boolean, extent: number, busy: boolean}} Chat
 * @typedef {{agents: string[], chats: Chat[]}} Overview
 * @typedef {{name: string, summary: string}} Command
 * @typedef {{chat: Chat, seq: number, at: string, snippet: string}} Hit
 * @typedef {{titled: Chat[], hits: Hit[]}} Found
 * @typedef {{id: string, key: string, shown: string, asker: string, choices: {answer: number, label: string}[]}} Question
 * @typedef {{id: string, text: string, quote?: string, problem: boolean}} Notice
 */

/**
 * @typedef {{tag?: string, text?: string, href?: string, language?: string, start?: number, checked?: boolean,
 *   children?: Markdown[]}} Markdown
 * @typedef {{name: string, ref?: string, blob?: string, note?: string}} Attachment
 * @typedef {{seq: number, text: string, clipped?: boolean, failed?: boolean}} Result
 * @typedef {"user" | "assistant" | "silence" | "tool" | "note" | "approval" | "command" | "answer" | "unsent" | "warning"
 *   | "failure" | "stop" | "edit"} ItemKind
 * @typedef {{id: string, kind: ItemKind, seq: number, at: string, name?: string, text?: string, subject?: string,
 *   blocks?: Markdown[], result?: Result, pictures?: string[], files?: Attachment[], queued?: boolean}} Item
 * @typedef {{first: number, last: number, id: string}} EntryRange
 * @typedef {{chat: Chat, items: Item[], first: number, last: number, editableFrom: number, edits: EntryRange[],
 *   waiting: Item[]}} ThreadPage
 * @typedef {{text: string, files: Attachment[], edit?: {conversation: number, seq: number}}} Message
 */

/**
 * @typedef {{overview: Overview, notices: Notice[], seen: object, questions: Question[], chats: Chat[], search: Found,
 *   thread: ThreadPage, entry: string, read: object, rename: object, commands: Command[], send: object,
 *   stop: object}} ChatRoutes
 * @typedef {ChatRoutes & import("./types.js").PanelRoutes} Routes
 */

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {(path: string[]) => unknown} refresh Draws from the gateway's state, given the address after the view's name.
 *   It is called when the view is shown, when its address changes, and when the gateway is back.
 */

/**
 * @typedef {{conversation: {key: string, shared: boolean}, turn: string}} TurnMark
 * @typedef {{after: number, keep: number, blocks: Markdown[], thinking: string, progress: string}} Draft
 * @typedef {object} StreamEvents by kind
 * @property {{}} away The gateway has ceased to answer.
 * @property {{}} back It answers again.
 * @property {{}} ready A connection has opened. The turns that are under way follow.
 * @property {{}} changed A conversation, a question or a notice may have changed, in any process.
 * @property {TurnMark} turn_start A turn that is over at once has only its end.
 * @property {TurnMark} turn_end
 * @property {TurnMark & {draft: Draft}} draft
 */

export {};
