package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"time"

	"github.com/chela-agent/chela/bench/internal/fleet"
	"github.com/chela-agent/chela/bench/internal/meter"
	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/channel/telegram/telegramtest"
)

const (
	maxPreviewDelay = 100 * time.Millisecond
	// readingPause is the least that a person takes between two messages. A script that wrote faster would run into the pacing of previews.
	readingPause = 1200 * time.Millisecond
)

// A haltingModel writes one word, and the rest of its answer only when it is told to.
type haltingModel struct {
	wrote chan time.Time
	goOn  chan struct{}
}

func (m haltingModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = io.WriteString(w, `data: {"choices":[{"index":0,"delta":{"role":"assistant","content":"Well, "}}]}`+"\n\n")
	m.wrote <- time.Now()
	_ = http.NewResponseController(w).Flush()
	select {
	case <-m.goOn:
		fleet.InstantModel(w, r)
	case <-r.Context().Done():
	}
}

// previewRow measures how long a gateway takes to show the model's first word in a direct chat on a fake Telegram.
func previewRow(ctx context.Context, chela string, seed uint64, databaseURL string) (_ row, err error) {
	model := haltingModel{wrote: make(chan time.Time, 1), goOn: make(chan struct{}, 1)}
	server, chat := httptest.NewServer(model), telegramtest.New()
	defer server.Close()
	defer chat.Close()
	chat.Set(func(r *telegramtest.Rules) { r.Burst = samples })
	account := fmt.Sprintf(`"channels": {"telegram": {"apiRoot": %q, "botToken": %q, "allowFrom": [%s]}},`,
		chat.APIRoot, telegramtest.Token, telegramtest.Ann)
	home, remove, err := meter.NewHome(meter.Options{Day: meter.StandardDay(seed), API: meter.OpenAI, Config: account}, server.URL)
	if err != nil {
		return row{}, err
	}
	defer func() { err = errors.Join(err, remove()) }()
	node, err := fleet.Site{Chela: chela, Home: home, Env: []string{"CHELA_DATABASE_URL=" + databaseURL}}.Start(ctx)
	if err != nil {
		return row{}, err
	}
	defer node.End(os.Interrupt)
	delay, err := median(func() (time.Duration, error) { return timePreview(ctx, model, chat) })
	return timeRow("Gateway: from the model's first token to text in a chat, median", delay, maxPreviewDelay), err
}

func timePreview(ctx context.Context, model haltingModel, chat *telegramtest.Server) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	before := chat.Log()
	chat.Say(telegramtest.Message{Text: "What is on for today?"})
	chat.Wait(ctx, func(l telegramtest.Log) bool { return len(l.Previews) > len(before.Previews) })
	if ctx.Err() != nil {
		return 0, fmt.Errorf("no preview came: %w", ctx.Err())
	}
	delay := time.Since(<-model.wrote)
	model.goOn <- struct{}{}
	chat.Wait(ctx, func(l telegramtest.Log) bool { return len(l.Posts) > len(before.Posts) })
	timespan.Wait(ctx, readingPause)
	return delay, ctx.Err()
}
