// Package speech turns recordings into text. A recording goes only where the owner has chosen: to what tools.media names,
// or else to a provider that the conversation goes to anyway, or else to whisper.cpp on this machine.
package speech

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/whitespace"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider/models"
)

const (
	defaultMaxBytes = 20 << 20
	// A provider answers in seconds, but a small machine can need longer than the recording lasts.
	providerTimeout = time.Minute
	commandTimeout  = 5 * time.Minute
)

// ErrNoSpeech says that a transcriber heard no words.
var ErrNoSpeech = errors.New("no speech was heard in it")

// A Transcriber transcribes for one conversation.
type Transcriber struct {
	Models *models.Catalog
	Agent  config.Agent
	// Picked is the model that the user chose for the conversation, if they did. The agent's own then count for nothing.
	Picked string
	// Meter is needed by Transcribe, and not by Check.
	Meter Meter
}

// A Recording is a file of sound.
type Recording struct {
	File      io.ReaderAt
	Size      int64
	MediaType string
	Seconds   int // how long it plays, or zero if unknown
}

func (r Recording) reader() io.Reader { return io.NewSectionReader(r.File, 0, r.Size) }

// An engine is one way to transcribe.
type engine struct {
	name    string
	options config.SpeechOptions
	timeout time.Duration
	// fault is why it cannot work, where that is known beforehand.
	fault error
	run   func(context.Context, Recording) (string, error)
}

// Transcribe returns the words of a recording, from the first engine that works. An error may name paths and settings.
func (t Transcriber) Transcribe(ctx context.Context, r Recording) (string, error) {
	engines, err := t.engines()
	if err != nil {
		return "", err
	}
	var failures []string
	for _, e := range engines {
		text, err := e.transcribe(ctx, r)
		switch {
		case ctx.Err() != nil:
			return "", context.Cause(ctx)
		case err != nil:
			failures = append(failures, e.name+": "+err.Error())
		case text == "":
			return "", ErrNoSpeech
		default:
			return text, nil
		}
	}
	return "", errors.New(strings.Join(failures, "; "))
}

// Check returns why nothing could transcribe a recording, if that is so. It sends nothing.
func (t Transcriber) Check() error {
	engines, err := t.engines()
	if err != nil {
		return err
	}
	var failures []string
	for _, e := range engines {
		if e.fault == nil {
			return nil
		}
		failures = append(failures, e.name+": "+e.fault.Error())
	}
	return errors.New(strings.Join(failures, "; "))
}

func (e engine) transcribe(ctx context.Context, r Recording) (string, error) {
	if e.fault != nil {
		return "", e.fault
	}
	if limit := cmp.Or(e.options.MaxBytes, defaultMaxBytes); r.Size > int64(limit) {
		return "", fmt.Errorf("the recording has %d bytes, and tools.media.audio.maxBytes allows %d", r.Size, limit)
	}
	limit := cmp.Or(time.Duration(e.options.TimeoutSeconds)*time.Second, e.timeout)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	text, err := e.run(ctx, r)
	if err != nil && ctx.Err() != nil {
		return "", fmt.Errorf("it took over %v; tools.media.audio.timeoutSeconds allows more", limit)
	}
	text = whitespace.Collapse(strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), blankAudio, ""))
	if letters := []rune(text); e.options.MaxChars > 0 && len(letters) > e.options.MaxChars {
		text = string(letters[:e.options.MaxChars]) + "… [cut at tools.media.audio.maxChars]"
	}
	return text, err
}

// engines lists those to try, in order. There is at least one.
func (t Transcriber) engines() ([]engine, error) {
	cfg := t.Models.Config
	settings, err := cfg.Speech.Get()
	if err != nil {
		return nil, err
	}
	var engines []engine
	for _, entry := range configured(settings) {
		entry.SpeechOptions = entry.Or(settings.Defaults)
		if entry.Type == "cli" || entry.Command != "" {
			engines = append(engines, commandEngine(cfg, entry))
		} else {
			engines = append(engines, t.providerEngine(entry))
		}
	}
	if len(engines) > 0 {
		return engines, nil
	}
	chain, _ := t.Models.Chain(t.Agent, t.Picked) // The turn itself reports a model that cannot be used.
	for i, ref := range chain {
		repeated := slices.ContainsFunc(chain[:i], func(earlier config.ModelRef) bool { return earlier.Provider == ref.Provider })
		if _, known := serviceNamed(ref.Provider); known && !repeated {
			engines = append(engines, t.providerEngine(config.Transcriber{Provider: ref.Provider, SpeechOptions: settings.Defaults}))
		}
		if i == 0 { // Whoever keeps the main model on their own machine would rather keep their voice there too.
			engines = append(engines, whisperEngine(cfg, settings.Defaults))
		}
	}
	return engines, nil
}

// IsForAudio reports whether an entry of tools.media.models transcribes.
func IsForAudio(entry config.Transcriber) bool {
	service, _ := serviceNamed(entry.Provider)
	return slices.Contains(entry.Capabilities, "audio") || len(entry.Capabilities) == 0 && service.untagged
}

// configured returns the entries that are for audio, the preferred one first.
func configured(settings config.Speech) []config.Transcriber {
	entries := slices.Clone(settings.Own)
	for _, entry := range settings.Shared {
		if IsForAudio(entry) {
			entries = append(entries, entry)
		}
	}
	name, model, _ := strings.Cut(settings.Preferred, "/")
	i := slices.IndexFunc(entries, func(e config.Transcriber) bool {
		return strings.EqualFold(e.Provider, name) && (model == "" || e.Model == model)
	})
	switch {
	case name == "":
		return entries
	case i >= 0:
		return slices.Concat(entries[i:i+1], entries[:i], entries[i+1:])
	case len(entries) == 0:
		return []config.Transcriber{{Provider: name, Model: model}}
	}
	return entries
}

// extension returns that of a file of the recording's type. Servers and programs go by it.
func (r Recording) extension() string {
	_, kind, _ := strings.Cut(r.MediaType, "/")
	kind, _, _ = strings.Cut(strings.TrimPrefix(strings.ToLower(kind), "x-"), ";")
	switch kind {
	case "mpeg", "mp3":
		return "mp3"
	case "mp4", "m4a", "quicktime":
		return "m4a"
	case "wav", "wave", "vnd.wave":
		return "wav"
	case "webm", "flac", "aac", "amr":
		return kind
	}
	return "ogg" // It is what voice notes are on most services.
}
