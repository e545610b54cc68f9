package httpapi

import (
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/llm"
)

// betweenMessages parts what the model says before and after it uses a tool.
const betweenMessages = "\n\n"

// A completion is OpenAI's answer, or a chunk of one.
type completion struct {
	ID      string   `json:"id"`
	Object  string   `json:"object"`
	Created int64    `json:"created"`
	Model   string   `json:"model"`
	Choices []choice `json:"choices"`
	Usage   *usage   `json:"usage,omitempty"`
}

type choice struct {
	Index        int     `json:"index"`
	Message      *said   `json:"message,omitempty"`
	Delta        *said   `json:"delta,omitempty"`
	FinishReason *string `json:"finish_reason"`
}

type said struct {
	Role    string  `json:"role,omitempty"`
	Content *string `json:"content,omitempty"`
	// Reasoning is the model's thinking, if /reasoning asked for it, in the field that most clients show.
	Reasoning string `json:"reasoning_content,omitempty"`
}

type usage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
	Details    struct {
		Cached int `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
}

func usageOf(u llm.Usage) *usage {
	total := &usage{Prompt: u.Input(), Completion: u.Output, Total: u.Input() + u.Output}
	total.Details.Cached = u.CacheRead
	return total
}

func finishReason(stop llm.Stop) *string {
	switch stop {
	case llm.Cut:
		return new("length")
	case llm.Refused:
		return new("content_filter")
	default:
		return new("stop")
	}
}

func (s *server) complete(w http.ResponseWriter, r *http.Request) error {
	var chat chatRequest
	if err := readJSON(w, r, &chat); err != nil {
		return err
	}
	x, err := s.exchangeOf(r, chat)
	if err != nil {
		return err
	}
	if len(chat.ignored) > 0 {
		w.Header().Set(ignoredHeader, strings.Join(chat.ignored, ", "))
	}
	c := completion{ID: "chatcmpl-" + rand.Text(), Object: "chat.completion", Created: s.Runtime.Now().Unix(), Model: chat.Model}
	if chat.Stream {
		c.Object += ".chunk"
		return s.streamCompletion(r.Context(), x, &chunks{stream: newStream(w), head: c, withUsage: chat.StreamOptions.IncludeUsage})
	}

	var thinking strings.Builder
	answer, err := s.Ask(r.Context(), x.request(func(e agent.Event) {
		if delta, ok := e.(agent.ThinkingDelta); ok {
			thinking.WriteString(delta.Text)
		}
	}))
	if err != nil {
		return err
	}
	text := strings.Join(slices.Concat(paragraphs(answer.Outputs), x.remarks(answer)), betweenMessages)
	s.conclude(r.Context(), x, answer, text)
	whole := &said{Role: "assistant", Content: &text, Reasoning: thinking.String()}
	c.Choices, c.Usage = []choice{{Message: whole, FinishReason: finishReason(answer.Stop)}}, usageOf(answer.Usage)
	writeJSON(w, http.StatusOK, c)
	return nil
}

// exchangeOf checks a request, and then finds its conversation.
func (s *server) exchangeOf(r *http.Request, chat chatRequest) (x exchange, err error) {
	agentID, key, err := chat.conversation(s.Config(), r.Header)
	if err != nil {
		return x, err
	}
	d, err := chat.dialogue(agentID)
	if err != nil {
		return x, err
	}
	format, err := chat.ResponseFormat.instruction()
	if err != nil {
		return x, err
	}
	if key == "" {
		x, err = continueStateless(r.Context(), s.Runtime.Store, d)
	} else {
		x, err = continueNamed(r.Context(), s.Runtime.Store, d, key)
	}
	x.message.Model, x.message.ReplyFormat = r.Header.Get("X-Openclaw-Model"), format
	return x, err
}

// conclude runs before the answer ends, as the client's next call may follow at once.
func (s *server) conclude(ctx context.Context, x exchange, answer gateway.Answer, text string) {
	if err := x.offer(ctx, s.Runtime.Store, answer, text); err != nil {
		s.Log.Warn("the client's next call will start a new conversation with its history", "session", x.key, "error", err)
	}
}

// paragraphs returns the text of each message, and after it a line for each of its files.
func paragraphs(all []agent.Output) (texts []string) {
	for _, said := range all {
		if said.Text != "" {
			texts = append(texts, said.Text)
		}
		for _, path := range said.Paths {
			texts = append(texts, fileLine(path))
		}
	}
	return texts
}

// fileLine names a file, for which a completion has no field, in the form in which the model attaches one.
func fileLine(path string) string { return "MEDIA:" + path }

func (s *server) streamCompletion(ctx context.Context, x exchange, out *chunks) error {
	defer out.close()
	dedupe := agent.Deduplicator{Write: out.text, Break: func(string) { out.gap = betweenMessages }}
	answer, err := s.Ask(ctx, x.request(func(e agent.Event) {
		switch e := e.(type) {
		case agent.Attachment:
			out.paragraph(fileLine(e.Path))
		case agent.ThinkingDelta:
			out.delta(said{Reasoning: e.Text})
		default:
			dedupe.Handle(e)
		}
	}))
	switch {
	case err == nil:
		for _, remark := range x.remarks(answer) {
			out.paragraph(remark)
		}
		s.conclude(ctx, x, answer, out.content.String())
		out.finish(answer.Reply)
	case out.abandon():
		return err
	default:
		out.send(problemBody{s.problemOf(err)})
	}
	out.write("data: ", []byte("[DONE]"))
	return nil
}

// chunks sends a completion piece by piece.
type chunks struct {
	*stream
	head      completion
	withUsage bool

	begun   bool
	gap     string          // owed before any more text
	content strings.Builder // all the text that was sent
}

func (c *chunks) text(piece string) {
	piece, c.gap = c.gap+piece, ""
	c.content.WriteString(piece)
	c.delta(said{Content: &piece})
}

func (c *chunks) paragraph(text string) {
	if c.content.Len() > 0 {
		c.gap = betweenMessages
	}
	c.text(text)
	c.gap = betweenMessages
}

func (c *chunks) delta(delta said) {
	if !c.begun {
		delta.Role = "assistant"
	}
	c.begun = true
	c.chunk(nil, choice{Delta: &delta})
}

func (c *chunks) finish(reply agent.Reply) {
	if !c.begun {
		c.text("")
	}
	c.chunk(nil, choice{Delta: &said{}, FinishReason: finishReason(reply.Stop)})
	if c.withUsage {
		c.chunk(usageOf(reply.Usage))
	}
}

func (c *chunks) chunk(u *usage, choices ...choice) {
	chunk := c.head
	chunk.Choices, chunk.Usage = append([]choice{}, choices...), u
	c.send(chunk)
}
