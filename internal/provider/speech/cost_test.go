package speech_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/provider/speech"
)

// A tally is a [speech.Meter] that lists its charges.
type tally struct {
	refusal error
	charges []string
}

func (m *tally) Admit(context.Context) error { return m.refusal }

func (m *tally) Charge(_ context.Context, dollars float64) {
	m.charges = append(m.charges, fmt.Sprintf("%.5f", dollars))
}

func TestATranscriptIsChargedWhereItsPriceIsKnown(t *testing.T) {
	const gemini = `agents: {defaults: {model: "google/m"}}, models: {providers: {google: {baseUrl: "$URL", apiKey: "$KEY",
		models: [{id: "gemini-flash-latest", cost: {input: 1, output: 10}}]}}}`
	for name, c := range map[string]struct {
		config  string
		seconds int
		want    string
	}{
		"by the chat's length":       {using("openai", ""), 120, "0.00600"},
		"by the transcript's length": {using("openai", ""), 0, "0.00009"},
		"by the reply's length":      {using("deepgram", ""), 120, "0.04300"},
		"by the reply's cost":        {using("openrouter", "/api/v1"), 120, "0.25000"},
		"by tokens":                  {gemini, 120, "0.00200"},
		"an unknown price":           {using("together", ""), 120, ""},
		"a server of one's own":      {using("openai", "") + `tools: {media: {audio: {baseUrl: "$URL"}}}`, 120, ""},
		"a failure":                  {using("openai", "/down"), 120, ""},
	} {
		with, calls := newTranscriber(t, c.config)
		_, err := with.Transcribe(t.Context(), speech.Recording{File: strings.NewReader(sound), Size: int64(len(sound)), Seconds: c.seconds})
		if got := strings.Join(with.Meter.(*tally).charges, " "); got != c.want || len(*calls) != 1 {
			t.Errorf("%s: %d calls were charged %q (%v), want %q", name, len(*calls), got, err, c.want)
		}
	}
}

func TestNoProviderIsCalledPastTheBudget(t *testing.T) {
	with, calls := newTranscriber(t, using("openai", ""))
	with.Meter = &tally{refusal: errors.New("the budget is spent")}
	if got := transcribe(t, with); !strings.Contains(got, "openai: the budget is spent") || len(*calls) > 0 {
		t.Errorf("got %q after the calls %q", got, *calls)
	}
}
