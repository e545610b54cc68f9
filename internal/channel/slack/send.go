package slack

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"

	web "github.com/slack-go/slack"

	"github.com/chela-agent/chela/internal/base/blob"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
	"github.com/chela-agent/chela/internal/channel/markup"
)

// Split measures each piece as mrkdwn, with its escapes.
func (b *bot) Split(markdown string) []string {
	return markup.Split(markdown, func(piece string) bool {
		return len(utf16.Encode([]rune(toMrkdwn(piece)))) <= b.chunkLimit
	})
}

// Send replies to a message in its thread, which is the only way that Slack has.
func (b *bot) Send(ctx context.Context, out channel.Outbound) error {
	target, err := b.target(ctx, out.Chat)
	if err != nil {
		return classify(err)
	}
	thread := out.Chat.Thread
	if _, err := strconv.ParseFloat(out.ReplyTo, 64); err == nil && thread == "" {
		thread = out.ReplyTo
	}
	err = b.post(ctx, target, thread, out)
	switch codeOf(err) {
	case "thread_not_found", "invalid_thread_ts", "cannot_reply_to_message":
		err = b.post(ctx, target, "", out)
	}
	return classify(err)
}

func (b *bot) post(ctx context.Context, target, thread string, out channel.Outbound) error {
	if out.File != nil {
		return b.upload(ctx, target, thread, *out.File)
	}
	// A preview would make Slack fetch any address that the model was talked into writing.
	_, _, err := b.api.PostMessageContext(ctx, target, web.MsgOptionText(toMrkdwn(out.Text), false), web.MsgOptionTS(thread),
		web.MsgOptionDisableLinkUnfurl(), web.MsgOptionDisableMediaUnfurl())
	return err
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
	_, err = b.uploads.UploadFileContext(ctx, web.UploadFileParameters{
		Channel: target, ThreadTimestamp: thread,
		Filename: cmp.Or(file.Name, "file"), Title: file.Name, FileSize: int(file.Size), Reader: content,
	})
	return err
}

// Typing sets a thread's status; elsewhere Slack has no such sign for a bot. The
// status would outlast a silent turn by two minutes, so it is cleared when ctx ends.
func (b *bot) Typing(ctx context.Context, chat channel.Chat) error {
	if chat.Thread == "" {
		return nil
	}
	err := b.setStatus(ctx, chat, "is typing…")
	if _, pending := b.typing.LoadOrStore(chat, true); !pending {
		context.AfterFunc(ctx, func() {
			b.typing.Delete(chat)
			_ = b.setStatus(context.WithoutCancel(ctx), chat, "") // If this fails, the status expires by itself.
		})
	}
	return classify(err)
}

func (b *bot) setStatus(ctx context.Context, chat channel.Chat, status string) error {
	params := web.AssistantThreadsSetStatusParameters{ChannelID: chat.ID, ThreadTS: chat.Thread, Status: status}
	return b.api.SetAssistantThreadsStatusContext(ctx, params)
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
