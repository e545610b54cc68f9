package main

import (
	"context"
	"os"
	"testing"

	"github.com/chela-agent/chela/bridge/bridgetest"
)

func TestConformsWithoutASignIn(t *testing.T) {
	bridgetest.Run(t, bridgetest.Subject{Command: []string{os.Args[0], "bridge"}})
}

func TestConformsInAnEncryptedRoom(t *testing.T) {
	b, ann, room := chat(t)
	b.stop()
	bridgetest.Run(t, bridgetest.Subject{
		Command: []string{os.Args[0], "bridge"}, Settings: b.settings, StateDir: b.dir, Timeout: patience,
		Say: func(ctx context.Context, text string) error {
			_, err := ann.trySend(ctx, room, plainText(text))
			return err
		},
		Seen: func(ctx context.Context) ([]string, error) {
			err := ann.catchUp(ctx)
			return ann.texts(room), err
		},
	})
}
