package dashboard

import (
	"cmp"
	"context"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/whitespace"
	"github.com/chela-agent/chela/internal/gateway/schedule"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
)

const (
	// titleLength is in characters.
	titleLength = 60
	// pagePrefix starts the session id of a conversation that was begun on the page. Such an id is random, and so is no title.
	pagePrefix = "chat-"
)

// titleOf names a conversation by its place if that says enough, and otherwise by its first message.
func titleOf(key policy.Key, c store.Chat) string {
	switch {
	case c.Title != "":
		return c.Title
	case key.Kind == policy.Subagent:
		return "Sub-agent: " + shorten(cmp.Or(c.Settings.Label, c.Settings.Task), titleLength)
	case key.IsJob():
		return "Job: " + shorten(cmp.Or(schedule.JobNameIn(c.Opening), c.Key[strings.LastIndexByte(c.Key, ':')+1:]), titleLength)
	case key.Kind == policy.Main && c.Named && !c.Replaced:
		return c.SessionID
	case key.Kind == policy.Main && !c.Replaced:
		return "Main"
	case key.Kind == policy.Local && !c.Replaced && !strings.HasPrefix(key.Peer, pagePrefix):
		return cmp.Or(c.SessionID, key.Peer)
	case key.Kind == policy.Main || key.Kind == policy.Local:
		text, files := splitUserMessage(c.Opening)
		if text == "" && len(files) > 0 {
			text = files[0].Name
		}
		return cmp.Or(shorten(text, titleLength), "New conversation")
	}
	return strings.ReplaceAll(strings.TrimPrefix(c.Key, policy.KeyPrefix(key.Agent)), ":", " ")
}

// shorten puts a text on one line of at most so many characters, and ends it at a word if it can.
func shorten(text string, length int) string {
	line := []rune(whitespace.Collapse(text))
	if len(line) <= length {
		return string(line)
	}
	start := string(line[:length-1])
	if space := strings.LastIndexByte(start, ' '); space > len(start)/2 {
		start = start[:space]
	}
	return start + "…"
}

// titleOfKey returns what the owner knows a conversation's key by: the name of its job, or its title in Chat.
// If that cannot be found, as after it was deleted, the name is the end of the key.
func titleOfKey(ctx context.Context, s *agent.Session, key string) string {
	rt := s.Runtime
	if id, isJob := strings.CutPrefix(key, policy.JobKey(s.Agent.ID, "")); isJob {
		if job, err := schedule.AllJobs(s).Find(ctx, id); err == nil {
			return "Job: " + rt.Mask(job.Name)
		}
		return "Job: " + id
	}
	if chats, err := rt.Store.Chats().WithKey(ctx, key, 1); err == nil && len(chats) > 0 {
		return rt.Mask(describeChat(rt, chats[0]).Title)
	}
	return strings.TrimPrefix(key, policy.KeyPrefix(s.Agent.ID))
}
