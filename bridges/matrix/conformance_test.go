package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"maunium.net/go/mautrix/event"

	"github.com/chela-agent/chela/bridge/bridgetest"
)

func TestConformsWithoutASignIn(t *testing.T) {
	bridgetest.Run(t, bridgetest.Subject{Command: []string{os.Args[0], "bridge"}})
}

func TestConformsInAnEncryptedRoom(t *testing.T) {
	b, ann, room := chat(t)
	group := ann.room(b.id, shared.register(t, "Bob"))
	ann.awaitJoin(group, b.id)
	b.stop()
	bridgetest.Run(t, bridgetest.Subject{
		Command: []string{os.Args[0], "bridge"}, Settings: b.settings, StateDir: b.dir, Timeout: waitLimit,
		Say: func(ctx context.Context, text string) error {
			_, err := ann.trySend(ctx, room, plainText(text))
			return err
		},
		Seen: func(ctx context.Context) ([]string, error) {
			err := ann.catchUp(ctx)
			return ann.texts(room), err
		},
		SayInGroup: func(ctx context.Context, text string) error {
			_, err := ann.trySend(ctx, group, plainText(text))
			return err
		},
		Attach: func(ctx context.Context, path string) error {
			data, err := os.ReadFile(path)
			if err == nil {
				_, err = ann.trySend(ctx, room, ann.file(event.MsgFile, filepath.Base(path), "application/octet-stream", data))
			}
			return err
		},
		SeenFile: func(ctx context.Context) ([]byte, error) {
			err := ann.catchUp(ctx)
			for _, evt := range slices.Backward(ann.messages(room)) {
				if content := evt.Content.AsMessage(); content.MsgType == event.MsgFile {
					return ann.open(content), err
				}
			}
			return nil, err
		},
	})
}
