package dashboard

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/agent/reply"
	"github.com/chela-agent/chela/internal/channel/markup"
	"github.com/chela-agent/chela/internal/gateway/attach"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/ui/command"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// shownCharacters is how much of a tool's result, or of a note, is sent before the reader asks for it.
const shownCharacters = 2000

// An itemKind says how a [threadItem] is drawn. Beside these, it may be any [store.AnnotationKind].
type itemKind string

const (
	userMessage      itemKind = "user"
	assistantMessage itemKind = "assistant"
	silenceItem      itemKind = "silence"
	toolItem         itemKind = "tool"
	noteItem         itemKind = "note" // It is in the user's role, but no user wrote it.
	approvalItem     itemKind = "approval"
)

// A threadItem is one thing that a conversation shows.
type threadItem struct {
	ID   string    `json:"id"` // It is unique in the conversation, and lasts.
	Kind itemKind  `json:"kind"`
	Seq  int64     `json:"seq"` // It is the entry that the item is from, or follows.
	At   time.Time `json:"at"`
	// Name is that of a tool or of a note's tag, a message's sender, or an approval's outcome.
	Name string `json:"name,omitempty"`
	// Text is as it was written. For a tool it is the call's arguments, and Subject is what those aim at.
	Text    string `json:"text,omitempty"`
	Subject string `json:"subject,omitempty"`
	// Blocks are Text's Markdown, unless it is to be shown as it stands.
	Blocks []markup.Node `json:"blocks,omitempty"`
	// Result is a tool's, once it has one, or a note's text.
	Result *toolResult `json:"result,omitempty"`
	// Pictures are the ids of blobs.
	Pictures []string         `json:"pictures,omitempty"`
	Files    []attachmentView `json:"files,omitempty"`
	// Queued says that a waiting message has other work before it.
	Queued bool `json:"queued,omitempty"`
}

// A toolResult is the start of an entry that can be long.
type toolResult struct {
	Seq     int64  `json:"seq"`
	Text    string `json:"text"`
	Clipped bool   `json:"clipped,omitempty"`
	Failed  bool   `json:"failed,omitempty"`
}

// An attachmentView is a file of a message. It has the Ref of a user's file or the Blob of a reply's, unless only its name is known.
type attachmentView struct {
	Name string `json:"name"`
	Ref  string `json:"ref,omitempty"`
	Blob string `json:"blob,omitempty"`
	Note string `json:"note,omitempty"` // what the model was told of a user's file
}

// An itemList merges entries and annotations, which it must be given in order.
type itemList struct {
	mask  func(string) string
	items []threadItem
	// unanswered has the index of each call that lacks its result. Results come in the order of their calls.
	unanswered []int
	// dropped holds the messages that a stop dropped, until the turn that they waited behind has been shown.
	dropped []threadItem
	warned  []string
}

func itemsOf(x store.Excerpt, mask func(string) string) []threadItem {
	l := itemList{mask: mask, items: []threadItem{}}
	annotations := x.Annotations
	annotateBefore := func(seq int64) {
		for len(annotations) > 0 && annotations[0].Seq < seq {
			l.annotate(annotations[0])
			annotations = annotations[1:]
		}
	}
	for _, e := range x.Entries {
		annotateBefore(e.Seq)
		l.addEntry(e)
	}
	annotateBefore(x.State.Last + 1)
	l.flushDropped()
	return l.items
}

func (l *itemList) flushDropped() { l.items, l.dropped = append(l.items, l.dropped...), nil }

func (l *itemList) addEntry(e window.Entry) {
	add := func(item threadItem, suffix string) {
		item.ID, item.Seq, item.At = "e"+strconv.FormatInt(e.Seq, 10)+suffix, e.Seq, e.At
		l.items = append(l.items, item)
	}
	if e.Role == llm.ToolResult {
		if len(l.unanswered) == 0 { // The call is on an earlier page.
			l.unanswered = []int{len(l.items)}
			add(threadItem{Kind: toolItem, Name: "result"}, "")
		}
		call := &l.items[l.unanswered[0]]
		call.Result, call.Pictures, l.unanswered = resultOf(e), picturesOf(e.Images), l.unanswered[1:]
		return
	}
	l.unanswered = nil
	switch {
	case e.Tag != "":
		add(threadItem{Kind: noteItem, Name: e.Tag, Result: resultOf(e)}, "")
	case e.Role == llm.User:
		l.flushDropped()
		item := userItem(e.Text, e.Images)
		_, item.Name, _ = strings.Cut(e.Sender(), "from ")
		add(item, "")
	default:
		if item := assistantItem(e.Text); item.Kind != silenceItem || len(e.Calls) == 0 {
			add(item, "")
		}
	}
	for i, call := range e.Calls {
		arguments := l.mask(call.Arguments)
		name, subject := agent.ToolCall{Name: call.Name, Arguments: arguments}.Describe()
		l.unanswered = append(l.unanswered, len(l.items))
		add(threadItem{Kind: toolItem, Name: name, Subject: shorten(subject, 2*titleLength), Text: arguments}, "."+strconv.Itoa(i))
	}
}

func (l *itemList) annotate(a store.Annotation) {
	item := threadItem{Kind: itemKind(a.Kind), Text: a.Text}
	switch a.Kind {
	case store.AnnotatedFiles:
		l.attachFiles(a)
		return
	case store.AnnotatedWarning:
		if !a.Early && slices.Contains(l.warned, a.Text) { // Each turn repeats a warning for as long as its cause lasts.
			return
		}
		l.warned = append(l.warned, a.Text)
	case store.AnnotatedUnsent:
		item = userItem(a.Text, nil)
		item.Kind = itemKind(a.Kind)
	case store.AnnotatedAnswer:
		if !l.endsWithTabularCommand() {
			item.Blocks = markup.Tree(a.Text)
		}
	case store.AnnotatedCommand, store.AnnotatedFailure, store.AnnotatedStop, store.AnnotatedEdit:
	}
	item.ID, item.Seq, item.At = annotationID(a), a.Seq, a.At
	switch a.Kind {
	case store.AnnotatedUnsent:
		l.dropped = append(l.dropped, item)
	case store.AnnotatedStop:
		l.items = append(l.items, item)
		l.flushDropped()
	default:
		l.flushDropped()
		l.items = append(l.items, item)
	}
}

func annotationID(a store.Annotation) string { return "a" + strconv.FormatInt(a.ID, 10) }

func (l *itemList) endsWithTabularCommand() bool {
	if len(l.items) == 0 {
		return false
	}
	last := l.items[len(l.items)-1]
	typed, isCommand := command.Parse(last.Text)
	return last.Kind == itemKind(store.AnnotatedCommand) && isCommand && typed.Tabular()
}

// attachFiles gives a reply the copies of its files, in place of the names that it wrote.
func (l *itemList) attachFiles(a store.Annotation) {
	for i, item := range slices.Backward(l.items) {
		if item.Kind != assistantMessage {
			continue
		}
		files := slices.DeleteFunc(item.Files, func(known attachmentView) bool { return known.Blob == "" })
		for _, file := range a.Files {
			files = append(files, attachmentView{Name: file.Name, Blob: string(file.Blob)})
		}
		l.items[i].Files = files
		return
	}
}

func userItem(message string, images []llm.Image) threadItem {
	text, files := splitUserMessage(message)
	return threadItem{Kind: userMessage, Text: text, Files: files, Pictures: picturesOf(images)}
}

func assistantItem(message string) threadItem {
	parsed := reply.Parse(message)
	if parsed.Text == "" && len(parsed.Media) == 0 {
		return threadItem{Kind: silenceItem}
	}
	item := threadItem{Kind: assistantMessage, Text: parsed.Text, Blocks: markup.Tree(parsed.Text)}
	for _, name := range parsed.Media {
		item.Files = append(item.Files, attachmentView{Name: baseName(name)})
	}
	return item
}

func resultOf(e window.Entry) *toolResult {
	start := fmt.Sprintf("%.*s", shownCharacters, e.Text)
	return &toolResult{Seq: e.Seq, Text: start, Clipped: len(start) < len(e.Text), Failed: e.Failed}
}

func picturesOf(images []llm.Image) (blobs []string) {
	for _, image := range images {
		if image.Blob != "" {
			blobs = append(blobs, image.Blob)
		}
	}
	return blobs
}

// baseName returns the last part of a path of any system.
func baseName(filePath string) string { return path.Base(strings.ReplaceAll(filePath, `\`, "/")) }

// splitUserMessage returns what a person typed, given their message as the model got it, and its files.
func splitUserMessage(message string) (text string, files []attachmentView) {
	if name, input, found := tool.SplitSkillMessage(message); found {
		message = "/skill " + name + " " + input
	}
	text, described := attach.Split(message)
	for _, file := range described {
		files = append(files, attachmentView{Name: baseName(file.Ref), Ref: file.Ref, Note: file.Note})
	}
	return strings.TrimSpace(text), files
}
