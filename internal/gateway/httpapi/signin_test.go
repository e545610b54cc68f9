package httpapi

import (
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/store"
)

func TestALinkAndAPassRunOut(t *testing.T) {
	cfg, err := config.Load(config.Host{Home: t.TempDir(), Environ: []string{tokenVariable + "=the-token"}})
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		ctx, dir := t.Context(), t.TempDir()
		one, other := store.New(dir), store.New(dir) // of two gateways
		defer one.Close()
		defer other.Close()
		auth := authenticator{config: func() *config.Config { return cfg }, log: slog.New(slog.DiscardHandler)}
		early, earlyErr := addLink(ctx, one)
		late, lateErr := addLink(ctx, one)
		if err := errors.Join(earlyErr, lateErr); err != nil {
			t.Fatal(err)
		}
		pass, _ := auth.pass(time.Now().Add(passLifetime).Unix())

		<-time.After(LinkLifetime)
		if !spendLink(ctx, other, early) || !auth.hasTokenOrPass("Bearer "+pass) {
			t.Error("a code or a pass was refused in its time")
		}
		if spendLink(ctx, one, early) {
			t.Error("a code was taken twice")
		}
		<-time.After(time.Second)
		if spendLink(ctx, one, late) {
			t.Error("an old code was taken")
		}
		<-time.After(passLifetime)
		if auth.hasTokenOrPass("Bearer " + pass) {
			t.Error("an old pass was taken")
		}
	})
}
