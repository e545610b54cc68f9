// The JSON of the routes of every view but Chat, as far as the page reads it. Only the type checker loads this file.

/**
 * @typedef {import("./chat-types.js").Address} Address
 * @typedef {import("./chat-types.js").Chat} Chat
 * @typedef {import("./chat-types.js").Overview} Overview
 * @typedef {import("./chat-types.js").View} View
 */

/**
 * @typedef {{name: string, tokens: number, text: string}} Part
 * @typedef {{kind: "instructions" | "files" | "skills" | "tools" | "history", tokens: number, parts: Part[]}} Group
 * @typedef {{firstLine: number, lastLine: number, cap: string}} Cut
 * @typedef {{name: string, missing: boolean, rawChars: number, injectedChars: number, tokens: number, cut?: Cut}} InjectedFile
 * @typedef {{name: string, changes: {file: string, kind: string}[]}} HookRun
 * @typedef {{tokens: number, model: string, tokenizer: string, starter: boolean, injectedWorkspaceFiles: InjectedFile[],
 *   hooks?: HookRun[], skills: {omitted: number, entries: {name: string, shortened: boolean}[]}}} Report
 * @typedef {{name: string, skill: boolean, bill: number, cost?: number}} DailyPart
 * @typedef {{editable: boolean, frozen: boolean, lost: string, hookDiff: string}} FileNotes
 * @typedef {{report: Report, session: {shared: boolean, contextTokens: number, nextMiss?: string},
 *   daily: {cold: number, warm: number, assumed: boolean, parts: DailyPart[]}, warnings: string[],
 *   groups: Group[], notes: Record<string, FileNotes>, nextDiff: string}} Context
 * @typedef {{agent: string, name: string, text: string, was: string}} File
 */

/**
 * @typedef {{input: number, cacheRead: number, cacheWrite: number, output: number}} Usage
 * @typedef {{calls: number, usage: Usage, cost: number, unpriced: number}} Tally
 * @typedef {{date: string, turns: Tally, heartbeats: Tally, renewals: Tally}} Day
 * @typedef {{at: string, key: string, model: string, calls: number, usage: Usage, cost?: number, misses: string[],
 *   diff: string}} Turn
 * @typedef {{days: Day[], turns: Turn[], limits: string[]}} Spending
 */

/**
 * @typedef {{kind: string, subject: string, problem: string, fix: string}} Finding
 * @typedef {{service: string, account: string, state: string, problem?: string}} Channel
 * @typedef {{name: string, description: string, source: string, inPrompt: boolean, reason: string}} Skill
 * @typedef {{name: string, when: string, enabled: boolean, next: number, last: number, error: string}} Schedule
 * @typedef {{channel: string, id: string, name?: string, username?: string, code: string}} Pairing
 * @typedef {{findings: Finding[], status: {version: string, model: string, channels: Channel[]}, skills: Skill[],
 *   schedules: Schedule[], pairings: Pairing[]}} Health
 */

/**
 * @typedef {{context: Context, file: File, save: File, cost: Spending, health: Health, pair: object}} PanelRoutes
 */

export {};
