package outsider

import (
	"context"
	"slices"
	"strings"

	"github.com/chela-agent/chela/llm"
)

// maxStubsRead bounds the stubs that are read back in search of an address.
const maxStubsRead = 30

// ownerTags are the tags of messages that an owner's settings, jobs or unexposed runs wrote. An empty one is a person's.
var ownerTags = []string{"", "cron", "heartbeat", "instructions", "relay", "report"}

// evidence says who named what in a conversation. It tells an address that was given from one that the model made up.
type evidence struct {
	items        []item
	instructions Instructions
}

// gather reads back the latest stubs of outsiders' text, whose links the model may still have in its own answers.
func gather(ctx context.Context, t Transcript, instructions Instructions) evidence {
	ev := evidence{items: t.items(), instructions: instructions}
	read := 0
	for i, it := range slices.Backward(ev.items) {
		if it.Role != llm.ToolResult || it.Text != "" || it.Outside == nil || t.Load == nil || read == maxStubsRead {
			continue
		}
		read++
		if whole, err := t.Load(ctx, it.Seq); err == nil { // Without it, the owner is only asked more.
			ev.items[i].Text = whole.Text
		}
	}
	return ev
}

// ownersWords returns the part of an item that is known to be the owner's, or that an earlier run vouched for.
func (it item) ownersWords() string {
	switch {
	case it.Outside != nil:
		return strings.Join(it.Outside.Given, "\n")
	case it.Role == llm.User && slices.Contains(ownerTags, it.Tag):
		return it.Text
	}
	return ""
}

func (ev evidence) standingWords() []string {
	return slices.Concat(ev.instructions.Files, ev.instructions.Tools)
}

// named reports whether the owner has written an id, in the conversation or in the instructions.
func (ev evidence) named(id string) bool {
	if slices.ContainsFunc(ev.standingWords(), func(text string) bool { return hasID(text, id) }) {
		return true
	}
	return slices.ContainsFunc(ev.items, func(it item) bool {
		if it.Outside != nil { // A page may have put an id in one of the addresses.
			return slices.Contains(it.Outside.Given, id)
		}
		return hasID(it.ownersWords(), id)
	})
}

// trusts reports whether a skill or the notes on tools send the model to an address's host.
func (ev evidence) trusts(a address) bool {
	return slices.ContainsFunc(ev.instructions.Tools, a.hostIsAddressedIn)
}

// gave reports whether the owner or a result gave an address word for word, or it has been requested before.
func (ev evidence) gave(a address) bool {
	if slices.ContainsFunc(ev.standingWords(), a.isIn) {
		return true
	}
	var echo echoes
	for _, it := range ev.items {
		byPerson := it.Role == llm.User && it.Outside != nil && !it.Outside.Relayed && it.Tag == ""
		switch {
		case a.isIn(it.ownersWords()), byPerson && a.isIn(it.Text):
			return true
		case it.fetched() == a:
			return true
		case it.Role == llm.ToolResult && !it.Failed && !echo.mayShape(it) && a.isIn(it.Text):
			return true
		}
		echo.note(it, a)
	}
	return false
}

// fetched returns the address that an item is a server's answer to, or the zero address.
func (it item) fetched() (a address) {
	if it.call.Name == "web_fetch" && it.Outside != nil {
		a, _ = parseAddress(argumentsOf(it.call).URL)
	} else if it.call.Name == browserTool && it.Outside != nil {
		a, _ = parseAddress(opened(it.call))
	}
	return a
}

// startsTurn reports whether an item is a message that a turn answers, and not one that the runtime adds to a turn.
func (it item) startsTurn() bool {
	return it.Role == llm.User && it.Tag != "report" && it.Tag != "retry"
}

// echoes tracks how an exposed model could have put an address into a result itself, to fetch it as if it had been given.
type echoes struct {
	exposed    bool
	said       bool // It wrote the address in a message, which it can read back.
	wroteWhole bool // It passed the address to some tool.
	wroteHost  bool // It passed the host to a tool that stores or computes.
	ranCommand bool // It has run a command in this turn, which can put any text together.
	ranScript  bool // It has done the same in the browser.
}

func (e *echoes) note(it item, a address) {
	e.exposed = e.exposed || it.Outside != nil
	if it.startsTurn() {
		e.ranCommand, e.ranScript = false, false
	}
	if !e.exposed {
		return
	}
	e.said = e.said || it.Role == llm.Assistant && a.isIn(it.Text)
	for _, call := range it.Calls {
		call = unwrap(call)
		if call.Name == "web_fetch" { // Its refusal is a failure, and its success is a request already made.
			continue
		}
		e.ranScript = e.ranScript || composes(call)
		e.wroteWhole = e.wroteWhole || a.isIn(call.Arguments)
		e.wroteHost = e.wroteHost || a.hostIsIn(call.Arguments)
		e.ranCommand = e.ranCommand || call.Name == "exec" || call.Name == "process"
	}
}

// mayShape reports whether the model may be the author of the address in a result.
func (e *echoes) mayShape(it item) bool {
	switch name := it.call.Name; {
	case name == "web_fetch" || name == "web_search" || isMCP(name):
		return e.wroteWhole
	case name == browserTool:
		return e.wroteWhole || e.ranScript
	case strings.HasPrefix(name, "sessions_") && it.Outside != nil: // Another exposed model wrote it.
		return true
	case it.Outside != nil && (name == "exec" || name == "process"):
		return e.wroteHost
	}
	return e.said || e.wroteHost || e.ranCommand || e.ranScript
}
