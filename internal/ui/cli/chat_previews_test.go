package cli_test

// A command for the scripts in testdata/chat:
//
//	preview [TEXT]
//	    Waits until the only draft or preview that the service shows has TEXT in it or, without TEXT, until it shows none.

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/chela-agent/chela/internal/channel/channeltest"
	"github.com/chela-agent/chela/internal/channel/discord/discordtest"
	"github.com/chela-agent/chela/internal/channel/slack/slacktest"
	"github.com/chela-agent/chela/internal/channel/telegram/telegramtest"
)

func init() { commands["preview"] = plain(awaitPreview) }

func awaitPreview(ts *testscript.TestScript, w *words) {
	text := ""
	if w.more() {
		text = w.next()
	}
	var shown []string
	isWanted := func(previews channeltest.Unfinished) bool {
		shown = slices.Collect(maps.Values(previews))
		if text == "" {
			return len(shown) == 0
		}
		return len(shown) == 1 && strings.Contains(shown[0], text)
	}
	ctx, cancel := context.WithTimeout(context.Background(), waitLimit)
	defer cancel()
	switch s := ts.Value(chatsKey{}).([]*chatReader)[0].chatService.(type) {
	case telegramService:
		s.Wait(ctx, func(l telegramtest.Log) bool { return isWanted(l.Unfinished) })
	case discordService:
		s.Wait(ctx, func(l discordtest.Log) bool { return isWanted(l.Unfinished) })
	case *slackService:
		s.Wait(ctx, func(l slacktest.Log) bool { return isWanted(l.Unfinished) })
	}
	if ctx.Err() != nil {
		ts.Fatalf("the previews are %q", shown)
	}
}
