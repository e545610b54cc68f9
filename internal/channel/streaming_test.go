package channel_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
)

func TestEachSpellingOfTheStreamingKeys(t *testing.T) {
	const blocksByDefault = `}}, agents: {defaults: {blockStreamingDefault: "on"`
	for keys, want := range map[string]channel.Streaming{
		``:                                       channel.StreamText,
		`streaming: true`:                        channel.StreamText,
		`streaming: {mode: "partial"}`:           channel.StreamText,
		`streaming: {block: {enabled: false}}`:   channel.StreamText,
		`streaming: {mode: "block"}`:             channel.StreamParagraphs,
		`streaming: "progress"`:                  channel.StreamMessages,
		`streamMode: "status_final"`:             channel.StreamMessages,
		`streaming: {block: {enabled: true}}`:    channel.StreamMessages,
		`streaming: "off", blockStreaming: true`: channel.StreamMessages,
		`streaming: "off"` + blocksByDefault:     channel.StreamMessages,
		`streaming: {mode: "off", block: {enabled: false}}` + blocksByDefault: channel.StreamNothing,
		`streaming: {mode: "off"}`: channel.StreamNothing,
		`streaming: false`:         channel.StreamNothing,
		`streamMode: "off"`:        channel.StreamNothing,
		`streaming: "off", accounts: {Work: {streamMode: "block"}}`:       channel.StreamParagraphs,
		`streaming: "off", accounts: {work: {}, home: {streaming: true}}`: channel.StreamNothing,
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "chela.json"), []byte("{channels: {pigeon: {"+keys+"}}}"), 0o600); err != nil {
			t.Fatal(err)
		}
		cfg, err := config.Load(config.Host{Environ: []string{"CHELA_STATE_DIR=" + dir}, Home: dir, Channels: channel.Services{{Name: "pigeon"}}})
		if err != nil {
			t.Fatal(err)
		}
		if got := channel.StreamingOf(cfg, channel.Chat{Service: "pigeon", Account: "work"}); got != want {
			t.Errorf("%s: streaming = %d, want %d", keys, got, want)
		}
	}
}
