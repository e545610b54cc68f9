package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent/reply"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
)

// Said is one of the model's messages, as its reader is to get it.
type Said struct {
	Text    string
	ReplyTo string // the id of a message in the chat, or "current"
	Files   []channel.File
	Paths   []string // of the Files, on the host
}

// say adds one of the model's messages to the reply. Its text has been shown as
// it came; what the runtime adds to it is shown now.
func (t *turn) say(ctx context.Context, m llm.Message) {
	parsed := reply.Parse(m.Text)
	said := Said{Text: parsed.Text, ReplyTo: parsed.ReplyTo}
	t.reply.Quiet = parsed.Quiet
	for _, name := range parsed.Media {
		if t.depth > 0 { // its reader is a model, which may pass the file on
			t.addLine(&said, "MEDIA:"+name)
		} else if err := t.attach(ctx, &said, name); err != nil {
			t.warn(t.Mask("a file was not attached: " + err.Error()))
			t.addLine(&said, fmt.Sprintf("(%.80s could not be attached.)", path.Base(name)))
		}
	}
	if said.Text != "" || len(said.Files) > 0 {
		t.reply.Said = append(t.reply.Said, said)
	}
	t.emit(Event{Kind: MessageEnd})
	for _, hostPath := range said.Paths {
		t.emit(Event{Attachment, hostPath})
	}
}

func (t *turn) addLine(said *Said, line string) {
	if said.Text != "" {
		line = "\n" + line
	}
	said.Text += line
	t.emit(Event{TextDelta, line})
}

// attach sends only what the read tool would show.
func (t *turn) attach(ctx context.Context, said *Said, name string) error {
	if read := t.policy.Permits("read"); !read.Allowed {
		return errors.New("that takes the read tool: " + read.Reason)
	}
	if len(said.Files) == tool.MaxAttachments {
		return fmt.Errorf("a message takes at most %d", tool.MaxAttachments)
	}
	file, err := t.Attacher(t.site.Reach).Attach(ctx, name)
	if err == nil {
		said.Files, said.Paths = append(said.Files, file), append(said.Paths, t.site.Reach.HostPath(name))
	}
	return err
}

// Attacher returns what copies files into the store for this conversation to send.
func (s *Session) Attacher(files *fileaccess.Rules) tool.Attacher {
	save := func(ctx context.Context, name string, content io.Reader) (channel.File, error) {
		return s.Store.SaveFile(ctx, s.Conversation, name, content)
	}
	return tool.Attacher{Files: files, Save: save}
}

// Text joins what was said.
func (r Reply) Text() string {
	var texts []string
	for _, said := range r.Said {
		if said.Text != "" {
			texts = append(texts, said.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}

// A stream shows one attempt at a message as it arrives, through the reply filter.
type stream struct {
	turn   *turn
	filter reply.Filter
	// whole says that nothing is shown before the end, as the start may turn out to be reasoning.
	whole bool
	held  strings.Builder
}

func (s *stream) write(delta llm.Delta) {
	switch {
	case delta.Text == "":
		s.show(reply.Update{Thinking: delta.Thinking})
	case s.whole:
		s.held.WriteString(delta.Text)
	default:
		s.show(s.filter.Write(delta.Text))
	}
}

func (s *stream) close() {
	s.show(s.filter.Write(s.held.String()))
	s.show(s.filter.Close())
}

func (s *stream) show(u reply.Update) {
	if u.Retract {
		s.turn.emit(Event{Kind: Restart})
	}
	if u.Thinking != "" && s.turn.Reasoning() != "off" {
		s.turn.emit(Event{ThinkingDelta, u.Thinking})
	}
	if u.Text != "" {
		s.turn.emit(Event{TextDelta, u.Text})
	}
}

// thinksUnmarked reports whether the model's last message began with reasoning that only a closing tag gave away.
func (t *turn) thinksUnmarked() bool {
	for _, e := range slices.Backward(t.window().Entries) {
		if e.Role == llm.Assistant {
			return reply.Parse(e.Text).LateThinking
		}
	}
	return false
}
