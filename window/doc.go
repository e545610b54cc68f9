// Package window decides what a model is sent, so that a long conversation stays
// cheap, correct and inside the model's limit. It reads no disk, clock or network:
// a prompt, a transcript and the time go in, and an [llm.Request] comes out.
//
// Providers bill a repeated prefix at about a tenth, for some minutes. So:
//
//   - While the cache is warm, only append. The head (tools and system prompt)
//     is frozen, and what was added since travels as a notice.
//   - Right before cheap. When anything was removed or reworded, rebuild the
//     head at once, and drop the earlier notices.
//   - When the cache is cold, tidy for free: rebuild, and set bulky tool
//     results aside behind a handle. Where it is seldom cold, tidy once that pays.
//   - At a pause, fold old turns into a summary whenever that pays. Today's
//     messages, the last 20 turns and standing instructions stay word for word.
//
// # A turn
//
// Most agents need only these calls, which the package's example puts together:
//
//   - [Draft.Build] makes the head from the prompt's inputs as they are now.
//   - [Window.Begin] adds the user's message.
//   - [Window.Next] returns the request to send, after making room if it must.
//   - [Window.Record] adds the model's answer, and learns from its usage.
//   - [Window.Append] adds the result of each tool call. Then call Next again.
//   - [Window.Recall] gives back a result that was set aside, or turns that were folded.
//
// The zero [Window] is a new conversation, and encoding/json saves and restores one.
//
// Next makes a fold when one is overdue. To keep that off the user's path, call
// [Window.Fold] at the time that [Window.FoldDue] names after each turn.
//
// # Finer control
//
// The other methods are the steps that those are made of. They serve a runtime
// that keeps entries in a database, previews requests, falls back to another
// model, or does work of its own around a compaction. A [Room] says how much a
// request may hold, a [View] builds other requests than the next one, and the
// [CacheState] in the window's state has what is known of the provider.
package window
