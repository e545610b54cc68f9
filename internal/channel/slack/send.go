package slack

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	web "github.com/slack-go/slack"

	"github.com/chela-agent/chela/internal/base/blob"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
	"github.com/chela-agent/chela/internal/channel/markup"
)

// Split measures each piece as mrkdwn, with its escapes.
func (b *bot) Split(markdown string) []string {
	return markup.Split(markdown, func(piece string) bool { return adapter.Length(toMrkdwn(piece)) <= b.chunkLimit })
}

// Send replies to a message in its thread, which is the only way that Slack has.
func (b *bot) Send(ctx context.Context, out channel.Outbound) error {
	target, err := b.target(ctx, out.Chat)
	if err != nil {
		return classify(err)
	}
	thread := threadOf(out.Chat, out.ReplyTo)
	if out.File == nil {
		_, err = b.postText(ctx, target, thread, toMrkdwn(out.Text))
		return classify(err)
	}
	err = b.upload(ctx, target, thread, *out.File)
	if isThreadGone(err) {
		err = b.upload(ctx, target, "", *out.File)
	}
	return classify(err)
}

// threadOf returns the thread that a message to a chat goes in, or "".
func threadOf(chat channel.Chat, replyTo string) string {
	if _, err := strconv.ParseFloat(replyTo, 64); err == nil && chat.Thread == "" {
		return replyTo
	}
	return chat.Thread
}

func isThreadGone(err error) bool {
	return slices.Contains([]string{"thread_not_found", "invalid_thread_ts", "cannot_reply_to_message"}, codeOf(err))
}

// postText posts mrkdwn, outside the thread if that is gone, and returns the message's id.
func (b *bot) postText(ctx context.Context, target, thread, text string) (string, error) {
	// A preview would make Slack fetch any address that the model was talked into writing.
	_, id, err := b.api.PostMessageContext(ctx, target, web.MsgOptionText(text, false), web.MsgOptionTS(thread),
		web.MsgOptionDisableLinkUnfurl(), web.MsgOptionDisableMediaUnfurl())
	if thread != "" && isThreadGone(err) {
		return b.postText(ctx, target, "", text)
	}
	return id, err
}

func (b *bot) upload(ctx context.Context, target, thread string, file blob.File) error {
	if file.Size == 0 {
		return adapter.Permanent("Slack takes no empty file")
	}
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = b.transfers.UploadFileContext(ctx, web.UploadFileParameters{
		Channel: target, ThreadTimestamp: thread,
		Filename: cmp.Or(file.Name, "file"), Title: file.Name, FileSize: int(file.Size), Reader: content,
	})
	return err
}

// Typing sets a thread's status; elsewhere Slack has no such sign for a bot. The
// status would long outlast the turn, so it is cleared when ctx ends.
func (b *bot) Typing(ctx context.Context, chat channel.Chat) error {
	if chat.Thread == "" {
		return nil
	}
	err := b.setStatus(ctx, chat, true)
	if _, pending := b.typing.LoadOrStore(chat, true); !pending {
		context.AfterFunc(ctx, func() {
			b.typing.Delete(chat)
			_ = b.setStatus(context.WithoutCancel(ctx), chat, false) // If this fails, the status expires by itself.
		})
	}
	return classify(err)
}

// setStatus uses the thread's agent session. Only an app that is set up as an agent has those, so any other uses the deprecated method.
func (b *bot) setStatus(ctx context.Context, chat channel.Chat, working bool) error {
	session := web.AgentSessionSetStatusParameters{ChannelID: chat.ID, ThreadTS: chat.Thread, Status: web.AgentSessionStatusActive}
	older := web.AssistantThreadsSetStatusParameters{ChannelID: chat.ID, ThreadTS: chat.Thread}
	if working {
		session.Status, older.Status = web.AgentSessionStatusProcessing, "is typing…"
	}
	if !b.noSessions.Load() {
		_, err := b.api.SetAgentSessionStatusContext(ctx, session)
		if !slices.Contains([]string{"not_agent_app", "feature_disabled", "not_authorized", "missing_scope", "unknown_method"}, codeOf(err)) {
			return err
		}
		b.noSessions.Store(true)
	}
	return b.api.SetAssistantThreadsStatusContext(ctx, older)
}

// React takes an emoji's name, such as ":eyes:", or one of the commonest emoji.
func (b *bot) React(ctx context.Context, chat channel.Chat, messageID, emoji string) error {
	target, err := b.target(ctx, chat)
	if err == nil {
		err = b.api.AddReactionContext(ctx, emojiName(emoji), web.NewRefToMessage(target, messageID))
	}
	switch codeOf(err) {
	case "already_reacted":
		return nil
	case "invalid_name":
		return adapter.Permanent(fmt.Sprintf("Slack knows no emoji %.40q; give its name, such as :eyes:", emoji))
	}
	return classify(err)
}

func emojiName(emoji string) string {
	names := map[string]string{
		"👍": "+1", "👎": "-1", "👀": "eyes", "✅": "white_check_mark", "❌": "x", "❤": "heart", "🎉": "tada", "🔥": "fire",
		"🙏": "pray", "👌": "ok_hand", "👏": "clap", "🙌": "raised_hands", "👋": "wave", "🤔": "thinking_face", "😂": "joy",
		"😊": "blush", "😢": "cry", "💯": "100", "🚀": "rocket", "💡": "bulb", "⚠": "warning", "⭐": "star", "✨": "sparkles",
	}
	return cmp.Or(names[strings.TrimSuffix(emoji, "\ufe0f")], strings.Trim(emoji, ":"))
}

func isDM(conversation string) bool { return strings.HasPrefix(conversation, "D") }

// target returns the id of the conversation that stands for a chat, opening a person's DM if need be.
func (b *bot) target(ctx context.Context, chat channel.Chat) (string, error) {
	if chat.Kind != channel.Direct || isDM(chat.ID) {
		return chat.ID, nil
	}
	return b.directs.Get(chat.ID, func() (string, error) {
		dm, _, _, err := b.api.OpenConversationContext(ctx, &web.OpenConversationParameters{Users: []string{chat.ID}})
		if err != nil {
			return "", err
		}
		return dm.ID, nil
	})
}
