package app

import (
	"cmp"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/base/redact"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider/oauth"
)

// secrets holds those of every config that a gateway has read, because a turn may outlive the config with which it began.
type secrets struct {
	mu      sync.Mutex
	known   []string
	signIns *oauth.Masker // is nil until there is a config
}

func (s *secrets) learn(cfg *config.Config) {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := slices.Concat(s.known, cfg.Secrets.Values())
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	s.known, s.signIns = slices.Compact(all), signInsOf(cfg)
}

func (s *secrets) mask(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.signIns != nil {
		text = s.signIns.Mask(text)
	}
	return redact.New(func() []string { return s.known })(text)
}

// newLog masks each value before it is quoted, which could disguise a secret.
func newLog(out io.Writer, level slog.Level, mask func(string) string) *slog.Logger {
	return slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if kind := a.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
			a.Value = slog.StringValue(mask(a.Value.String()))
		}
		return a
	}}))
}
