package dashboard

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/ui/command"
)

// A sendRequest is what the owner writes in a conversation.
type sendRequest struct {
	// ID is the same if the page sends the message again.
	ID    string        `json:"id"`
	Path  chatPath      `json:"path"`
	Text  string        `json:"text"`
	Files []string      `json:"files"` // as the upload route named them
	Edit  *mailbox.Edit `json:"edit"`
}

// A sender passes what the owner does in a conversation to the gateway.
type sender struct{ page gateway.Page }

func (s sender) send(ctx context.Context, rt *agent.Runtime, m sendRequest) (struct{}, error) {
	if strings.TrimSpace(m.Text) == "" && len(m.Files) == 0 {
		return struct{}{}, errors.New("the message is empty")
	}
	chat, err := findWritable(ctx, rt, m.Path)
	if err != nil {
		return struct{}{}, err
	}
	message := gateway.PageMessage{ID: cmp.Or(m.ID, rand.Text()), Address: chat.Address, Text: m.Text, Files: m.Files, Edit: m.Edit}
	return struct{}{}, s.page.Send(ctx, message)
}

func (s sender) stop(ctx context.Context, rt *agent.Runtime, q threadQuery) (struct{}, error) {
	chat, err := findWritable(ctx, rt, q.Path)
	if err != nil {
		return struct{}{}, err
	}
	return struct{}{}, s.page.Stop(ctx, chat.Address)
}

func findWritable(ctx context.Context, rt *agent.Runtime, path chatPath) (chatView, error) {
	chat, err := findChat(ctx, rt, path)
	if err == nil && (chat.Shared || !chat.Current) {
		err = errors.New("that conversation can only be read here")
	}
	return chat, err
}

// A commandView is a chat command or a skill, named as it is typed.
type commandView struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
}

// showCommands lists the chat commands, and then the skills of an agent.
func showCommands(ctx context.Context, rt *agent.Runtime, addr agent.Address) (commands []commandView, err error) {
	s, err := rt.Peek(ctx, addr)
	if err != nil {
		return nil, err
	}
	for name, summary := range command.All() {
		commands = append(commands, commandView{name, summary})
	}
	for _, item := range command.Menu(s) {
		if !slices.ContainsFunc(commands, func(c commandView) bool { return c.Name == "/"+item.Name }) {
			commands = append(commands, commandView{"/" + item.Name, item.Summary})
		}
	}
	return commands, nil
}
