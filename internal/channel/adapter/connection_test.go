package adapter_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chela-agent/chela/internal/channel/adapter"
)

func TestKeepConnectedReportsWhetherItIsConnected(t *testing.T) {
	// An attempt dials for some time, and then fails or stays connected for some time.
	type attempt struct{ dials, lasts time.Duration }
	refused := attempt{}
	sound := attempt{lasts: time.Hour}
	for name, test := range map[string]struct {
		attempts []attempt
		want     []string
	}{
		"a routine reconnect": {[]attempt{sound, {time.Second, time.Hour}}, []string{"0s <nil>", "1h0m1s <nil>"}},
		"a slow reconnect":    {[]attempt{sound, {time.Minute, time.Hour}}, []string{"0s <nil>", "1h0m2s lost", "1h1m0s <nil>"}},
		"down at the start":   {[]attempt{refused, sound}, []string{"0s 502", "0s <nil>"}},
		"an outage": {
			[]attempt{sound, refused, refused, sound},
			[]string{"0s <nil>", "1h0m0s 502", "1h0m0.25s 502", "1h0m0.75s <nil>"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start, attempts := time.Now(), test.attempts
				var got []string
				report := func(problem error) { got = append(got, fmt.Sprint(time.Since(start), " ", problem)) }
				_ = adapter.KeepConnected(t.Context(), slog.New(slog.DiscardHandler), report, func(_ context.Context, ready func()) error {
					if len(attempts) == 0 {
						return adapter.Permanent("the end")
					}
					next := attempts[0]
					attempts = attempts[1:]
					if next == refused {
						return errors.New("502")
					}
					<-time.After(next.dials)
					ready()
					<-time.After(next.lasts)
					return errors.New("lost")
				})
				<-time.After(time.Hour) // Nothing is reported once Stay has returned.
				if !slices.Equal(got, test.want) {
					t.Errorf("reports = %q, want %q", got, test.want)
				}
			})
		})
	}
}
