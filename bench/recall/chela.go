package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/chela-agent/chela/internal/memory"
	"github.com/chela-agent/chela/internal/tool/transcripts"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// chela searches as memory_search does.
type chela struct {
	folded   bool // the diary is a conversation, and not notes
	group    bool // that conversation is a group's, whose messages have their writers' names
	mixed    bool // the other diary is there too, in the other form
	embedder *memory.Embedder
}

func (c chela) open(ctx context.Context, d, other diary, in *scratch) (_ searcher, err error) {
	notes, conversation := d, other
	if c.folded {
		notes, conversation = other, d
	}
	m := memory.Memory{Notes: memory.Notes{Workspace: os.DirFS(in.dir)}, Index: memory.IndexPath(in.dir, in.dir), Embedder: c.embedder}
	if !c.folded || c.mixed {
		err = writeNotes(notes, in.dir)
	}
	if err == nil && (c.folded || c.mixed) {
		m.Conversations, err = c.storeFolded(ctx, conversation, in)
	}
	if err == nil {
		_, err = m.Update(ctx)
	}
	return func(question string) (paths []string, err error) {
		found, err := m.Search(ctx, memory.Query{Text: question, Now: d.last.AddDate(0, 0, 1)})
		if len(found.Warnings) > 0 {
			return nil, errors.New(found.Warnings[0])
		}
		for _, r := range found.Results {
			paths = append(paths, c.dayOf(r))
		}
		return paths, err
	}, err
}

// dayOf returns the note of a result's day, or "" for a result from the other diary.
func (c chela) dayOf(r memory.Result) string {
	if c.folded && r.Date != "" {
		return notePath(r.Date)
	} else if c.folded {
		return ""
	}
	return r.Path
}

func writeNotes(d diary, dir string) error {
	err := os.Mkdir(filepath.Join(dir, "memory"), 0o700)
	for path, text := range d.notes {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, path), []byte(text), 0o600))
	}
	return err
}

// storeFolded stores a diary's messages as a conversation, all of which has been folded. Unless that is a group's,
// whoever spoke first is the user and the other is the assistant, so that no message has its writer's name.
func (c chela) storeFolded(ctx context.Context, d diary, in *scratch) (*memory.Conversations, error) {
	stored, err := in.db.Load(ctx, "agent:main:main", "", c.group)
	if err != nil {
		return nil, err
	}
	for _, m := range d.messages {
		e := stored.Window.Append(llm.Message{Role: llm.User, Text: m.text}, m.at)
		if c.group {
			e.Stamp = window.Stamp(m.at, "from "+m.speaker)
		} else if m.speaker != d.messages[0].speaker {
			e.Role = llm.Assistant
		}
	}
	stored.Window.State.Start = stored.Window.State.Last + 1
	access := transcripts.Access{
		Archive: in.db.Archive(), Scope: transcripts.ThisChat, Agent: "main", Current: stored, InView: true, Zone: time.UTC,
	}
	conversations := &memory.Conversations{Transcripts: access, Index: filepath.Join(in.dir, "conversations.db"), Embed: true}
	return conversations, in.db.Commit(ctx, stored)
}
