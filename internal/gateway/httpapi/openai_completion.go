package httpapi

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
)

// openAI serves the routes under /v1, which have the shape of OpenAI's API.
type openAI struct {
	gateway  Gateway
	store    *store.Store
	now      func() time.Time
	log      *slog.Logger
	describe func(error) *Error
}

// betweenMessages separates what the model says before and after it uses a tool.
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
	Index        int                `json:"index"`
	Message      *completionMessage `json:"message,omitempty"`
	Delta        *completionMessage `json:"delta,omitempty"`
	FinishReason *string            `json:"finish_reason"`
}

type completionMessage struct {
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

func (o openAI) complete(w http.ResponseWriter, r *http.Request) error {
	var chat chatRequest
	if err := readJSON(w, r, &chat); err != nil {
		return err
	}
	x, err := o.exchangeOf(r, chat)
	if err != nil {
		return err
	}
	if len(chat.ignored) > 0 {
		w.Header().Set(ignoredHeader, strings.Join(chat.ignored, ", "))
	}
	c := completion{ID: "chatcmpl-" + rand.Text(), Object: "chat.completion", Created: o.now().Unix(), Model: chat.Model}
	if chat.Stream {
		c.Object += ".chunk"
		out := &chunkWriter{eventStream: newEventStream(w), head: c, withUsage: chat.StreamOptions.IncludeUsage}
		return o.streamCompletion(r.Context(), x, out)
	}

	var thinking strings.Builder
	answer, err := o.ask(r.Context(), x.request(func(e agent.Event) {
		if delta, ok := e.(agent.ThinkingDelta); ok {
			thinking.WriteString(delta.Text)
		}
	}))
	if err != nil {
		return err
	}
	text := strings.Join(slices.Concat(paragraphs(answer.Outputs), x.remarks(answer)), betweenMessages)
	o.offerContinuation(r.Context(), x, answer, text)
	whole := &completionMessage{Role: "assistant", Content: &text, Reasoning: thinking.String()}
	c.Choices, c.Usage = []choice{{Message: whole, FinishReason: finishReason(answer.Stop)}}, usageOf(answer.Usage)
	writeJSON(w, http.StatusOK, c)
	return nil
}

// ask takes a turn that was stopped early for a reply that was cut short, so that the app gets its account of the work.
func (o openAI) ask(ctx context.Context, r gateway.Request) (gateway.Answer, error) {
	answer, err := o.gateway.Ask(ctx, r)
	if errors.Is(err, agent.ErrUnfinished) {
		answer.Stop, err = llm.Cut, nil
	}
	return answer, err
}

// exchangeOf checks a request, and then finds its conversation.
func (o openAI) exchangeOf(r *http.Request, chat chatRequest) (x exchange, err error) {
	agentID, key, err := chat.conversation(o.gateway.Config().Agents, r.Header)
	if err != nil {
		return x, err
	}
	d, err := chat.dialogue(r.Context(), agentID)
	if err != nil {
		return x, err
	}
	format, err := chat.ResponseFormat.instruction()
	if err != nil {
		return x, err
	}
	if key == "" {
		x, err = continueStateless(r.Context(), o.store, d)
	} else {
		x, err = continueNamed(r.Context(), o.store, d, key)
	}
	x.message.Model, x.message.ReplyFormat = r.Header.Get("X-Openclaw-Model"), format
	return x, err
}

// offerContinuation runs before the answer ends, as the client's next call may follow at once.
func (o openAI) offerContinuation(ctx context.Context, x exchange, answer gateway.Answer, text string) {
	if err := x.offerContinuation(ctx, o.store, answer, text); err != nil {
		o.log.Warn("the client's next call will start a new conversation with its history", "session", x.key, "error", err)
	}
}

// paragraphs returns the text of each message, and after it a line for each of its files.
func paragraphs(outputs []agent.Output) (texts []string) {
	for _, output := range outputs {
		if output.Text != "" {
			texts = append(texts, output.Text)
		}
		for _, path := range output.Paths {
			texts = append(texts, fileLine(path))
		}
	}
	return texts
}

// fileLine names a file, for which a completion has no field, in the form in which the model attaches one.
func fileLine(path string) string { return "MEDIA:" + path }

func (o openAI) streamCompletion(ctx context.Context, x exchange, out *chunkWriter) error {
	defer out.close()
	dedupe := agent.Deduplicator{Write: out.text, Break: func(string) { out.gap = betweenMessages }}
	answer, err := o.ask(ctx, x.request(func(e agent.Event) {
		switch e := e.(type) {
		case agent.Attachment:
			out.paragraph(fileLine(e.Path))
		case agent.ThinkingDelta:
			out.delta(completionMessage{Reasoning: e.Text})
		default:
			dedupe.Handle(e)
		}
	}))
	switch {
	case err == nil:
		for _, remark := range x.remarks(answer) {
			out.paragraph(remark)
		}
		o.offerContinuation(ctx, x, answer, out.content.String())
		out.finish(answer.Reply)
	case out.abandon():
		return err
	default:
		out.send(errorBody{o.describe(err)})
	}
	out.write("data: ", []byte("[DONE]"))
	return nil
}

// A chunkWriter sends a completion piece by piece.
type chunkWriter struct {
	*eventStream
	head      completion
	withUsage bool

	begun   bool
	gap     string          // is sent before any more text
	content strings.Builder // all the text that was sent
}

func (c *chunkWriter) text(piece string) {
	piece, c.gap = c.gap+piece, ""
	c.content.WriteString(piece)
	c.delta(completionMessage{Content: &piece})
}

func (c *chunkWriter) paragraph(text string) {
	if c.content.Len() > 0 {
		c.gap = betweenMessages
	}
	c.text(text)
	c.gap = betweenMessages
}

func (c *chunkWriter) delta(delta completionMessage) {
	if !c.begun {
		delta.Role = "assistant"
	}
	c.begun = true
	c.chunk(nil, choice{Delta: &delta})
}

func (c *chunkWriter) finish(reply agent.Reply) {
	if !c.begun {
		c.text("")
	}
	c.chunk(nil, choice{Delta: &completionMessage{}, FinishReason: finishReason(reply.Stop)})
	if c.withUsage {
		c.chunk(usageOf(reply.Usage))
	}
}

func (c *chunkWriter) chunk(u *usage, choices ...choice) {
	chunk := c.head
	chunk.Choices, chunk.Usage = append([]choice{}, choices...), u
	c.send(chunk)
}
