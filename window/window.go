package window

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/diff"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
)

// A Window is one conversation as its model sees it. The zero value is a new
// conversation. A window is not safe for concurrent use.
type Window struct {
	Head  Head
	State State
	// Entries is the transcript from State.Start on. What State says will not be
	// sent again (see [Entry]) need not be loaded.
	Entries []Entry
	// Folded is the transcript before that, for [Window.Recall]. A runtime that has it in a database need not load it.
	Folded []Entry
	// HeadChanged says that Head differs from the stored one.
	HeadChanged bool
}

// A Head is the large part of a window, which seldom changes. Its JSON form is stored.
type Head struct {
	Model    string           `json:"model"`
	Images   bool             `json:"images"` // the model takes them
	Tools    []llm.Tool       `json:"tools"`
	Sections []prompt.Section `json:"sections"`
	told
	Summary Summary `json:"summary,omitzero"`
	// Prepared is a fold's summary that is not sent yet. It replaces Summary when the first turn that it covers leaves.
	Prepared *Summary `json:"prepared,omitempty"`
	// Withheld is what the provider has turned down. See [Window.Withhold].
	Withheld []Withheld `json:"withheld,omitempty"`
}

// told outlines what the model has been told, by the head and the notices since. It is stored, but is no part of the API.
type told struct {
	Seen []part `json:"seen"`
}

// System returns the system prompt.
func (h Head) System() string {
	texts := make([]string, len(h.Sections))
	for i, s := range h.Sections {
		texts[i] = s.Text
	}
	return strings.Join(texts, "\n\n")
}

// text returns all that a provider caches of a head, with a line for each tool.
func (h Head) text() string {
	lines := []string{h.System()}
	for _, t := range h.Tools {
		if saved, err := json.Marshal(t.Schema); err == nil { // Saving a window changes a schema's spacing.
			t.Schema = saved
		}
		lines = append(lines, SchemaText(t))
	}
	return strings.Join(lines, "\n")
}

// State is the small part of a window, which each call changes. Its JSON form is stored.
type State struct {
	// Positions in the transcript, as [Entry.Seq].
	Last    int64 `json:"last"`
	Start   int64 `json:"start"`   // the summary stands for what comes before
	Rebuilt int64 `json:"rebuilt"` // up to here, notices and thinking are dropped
	Tidied  int64 `json:"tidied"`  // up to here, bulky entries are stubs
	// Stripped is where thinking was last dropped without a rebuild.
	Stripped int64 `json:"stripped,omitempty"`

	// Cause says why the next request will miss the cache, if it will.
	Cause string `json:"cause,omitempty"`
	// Diff is how the head differs from that of the last answered request. It
	// can hold retracted text, so it is for the owner and never for a model.
	Diff string `json:"diff,omitempty"`
	// Suspect says that the provider rejected the last request, so that the next
	// turn should leave out all that it can.
	Suspect bool       `json:"suspect,omitempty"`
	Cache   CacheState `json:"cache"`
	Fold    FoldState  `json:"fold,omitzero"`
}

// AfterRejection is the cause of the rebuild that [State.Suspect] asks for.
const AfterRejection = "the last request was rejected"

// Refresh brings the window up to date before a user's message, and returns the
// notice, if any, that must travel with that message.
func (w *Window) Refresh(d Draft, now time.Time) (notice string) {
	notice = w.refresh(d, now)
	if w.rewriteIfItPays(d, now) {
		return ""
	}
	return notice
}

// refresh is the part of Refresh that keeps a warm cache if it can.
func (w *Window) refresh(d Draft, now time.Time) (notice string) {
	w.State.Fold.Keep = w.firstCarried(now)
	cause := w.staleness(d, now)
	if cause == "" {
		notice, cause = changes(w.Head.Seen, d.outline, d.Budget.noticeTokens())
	}
	if cause != "" {
		lapsed := w.pricing(d).onlyLapsed(now)
		w.rebuild(d, cause)
		w.State.Cache.Lapsed = lapsed
		w.chooseLifetimes(d, now)
		return ""
	}
	w.tidyTail(d, now)
	if notice != "" || !sameOutline(w.Head.Seen, d.outline) {
		w.Head.Seen, w.HeadChanged = d.outline, true
	}
	return notice
}

// Sync brings the window up to date where no message follows to carry a notice.
func (w *Window) Sync(d Draft, now time.Time) {
	if w.Refresh(d, now) != "" {
		w.rebuild(d, "the prompt changed")
	}
}

// Rewind undoes the rebuild that was made for a model that never answered. It applies only
// if d is for the model of earlier, a copy from before the turn, whose cache may still be warm.
func (w *Window) Rewind(earlier Window, d Draft) {
	onlyTheMessageIsNew := w.State.Last == earlier.State.Last+1 && w.State.Start == earlier.State.Start
	if onlyTheMessageIsNew && earlier.Head.Model == d.Model.Ref() {
		earlier.State.Last = w.State.Last
		w.Head, w.State, w.HeadChanged = earlier.Head, earlier.State, true
	}
}

// staleness returns why the head must be rebuilt even if the prompt is unchanged, or "".
func (w *Window) staleness(d Draft, now time.Time) string {
	idle := now.Sub(w.State.Cache.Used)
	switch {
	case w.State.Suspect:
		return AfterRejection
	case w.Head.Model != "" && w.Head.Model != d.Model.Ref():
		return "model switched from " + w.Head.Model
	case w.State.Cache.Used.IsZero():
		return "first turn"
	case d.Retention == NoRetention && d.MarksCache():
		return "cacheRetention is none"
	case w.cold(d, now):
		return "went cold (idle " + roughly(idle) + ")"
	case !d.Retention.allows(w.State.Cache):
		return "cacheRetention changed"
	case w.Head.Images != d.Model.Images:
		return "the model's input kinds changed"
	case !slices.EqualFunc(w.Head.Tools, d.Tools, sameTool):
		return "the tools changed"
	}
	return ""
}

// rebuild takes the draft as the head. The cache is lost from there on, so
// tidying and dropping the summarised turns cost nothing more.
func (w *Window) rebuild(d Draft, cause string) {
	if w.Head.Model != d.Model.Ref() {
		w.State.Cache = CacheState{Used: w.State.Cache.Used, Rhythm: w.State.Cache.Rhythm}
	}
	w.State.Cache.forgetPrefix()
	head := Head{d.Model.Ref(), d.Model.Images, d.Tools, d.Prompt.Sections, told{d.outline}, w.Head.Summary, w.Head.Prepared, w.Head.Withheld}
	if !w.State.Cache.Used.IsZero() {
		w.State.Diff = diff.Clip(w.State.Diff + diff.Unified(w.Head.text(), head.text()))
	}
	w.Head, w.HeadChanged = head, true
	w.State.Rebuilt, w.State.Cause = w.State.Last, cause
	if turns := transcript(w.Entries).turnStarts(); len(turns) > 0 {
		w.State.Tidied = max(w.State.Tidied, w.Entries[turns[len(turns)-1]].Seq-1)
	}
	w.dropSummarised(d)
	w.retireSkills(d.Budget)
	if w.State.Suspect {
		w.State.Tidied, w.State.Fold.Skills, w.State.Suspect = w.State.Last, w.State.Last+1, false
	}
}

// StartAfter moves the window's start to the first turn that begins after an entry, and returns how many entries come before that.
func (w *Window) StartAfter(seq int64) (before int64) {
	start := slices.IndexFunc(w.Entries, func(e Entry) bool { return e.Seq > seq && e.Role == llm.User })
	if start < 0 {
		w.Entries, w.State.Start = nil, w.State.Last+1
	} else {
		w.Entries, w.State.Start = w.Entries[start:], w.Entries[start].Seq
	}
	w.State.Rebuilt = w.State.Last // Thinking is bound to all that came before it.
	return w.State.Start - 1
}

func sameTool(a, b llm.Tool) bool {
	return a.Name == b.Name && a.Description == b.Description && sameJSON(a.Schema, b.Schema)
}

// sameJSON ignores the white space and escapes that change when a head is saved and restored.
func sameJSON(a, b json.RawMessage) bool {
	if bytes.Equal(a, b) {
		return true
	}
	savedA, errA := json.Marshal(a)
	savedB, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(savedA, savedB)
}

func roughly(d time.Duration) string {
	if d < 2*time.Hour {
		return fmt.Sprintf("%.0f min", d.Minutes())
	}
	return fmt.Sprintf("%.0f h", d.Hours())
}
