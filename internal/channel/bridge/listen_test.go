package bridge

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	protocol "github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/base/linerpc"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/guard/policy"
)

// FuzzMessage holds that no ids which are taken can make a session key that is invalid, or that names another kind of chat or another peer.
func FuzzMessage(f *testing.F) {
	f.Add(`{"id":"1","chat":{"kind":"direct","id":"!R:a.b","thread":"$T"},"sender":{"id":"@A:a.b"},"text":"hi"}`)
	f.Add(`{"id":"1","chat":{"id":"1@g.us"},"sender":{"id":"+1:group:2"},"attachments":[{"size":-1}]}`)
	f.Fuzz(func(t *testing.T, params string) {
		receive := func(_ context.Context, in channel.Inbound) error {
			kind, peer := policy.Group, in.Chat.ID
			if in.Chat.Kind == channel.Direct {
				kind, peer = policy.Direct, in.Sender.ID
			}
			key, err := policy.ParseKey("fake:"+string(in.Chat.Kind)+":"+peer+":thread:"+in.Chat.Thread, "main")
			if err != nil || key.Kind != kind || key.Peer != strings.ToLower(peer) {
				t.Errorf("%+v has the key %+v (%v)", in, key, err)
			}
			return nil
		}
		l := listener{launcher: launcher{log: slog.New(slog.DiscardHandler)}, receive: receive}
		_ = l.takeMessage(t.Context(), linerpc.Request{Method: protocol.MethodMessage, Params: []byte(params)}) // Most are refused.
	})
}
