package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"go.mau.fi/whatsmeow"
	"go.mau.fi/whatsmeow/proto/waE2E"
	"pgregory.net/rapid"

	"github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/channel/markup/markuptest"
	"github.com/chela-agent/chela/internal/testutil/golden"
	"github.com/chela-agent/chela/internal/testutil/property"
)

func TestRendering(t *testing.T) { golden.Check(t, "reply.txt", render(markuptest.Reply)+"\n") }

func TestRenderingLosesNoWord(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		markdown := markuptest.Draw(t)
		markuptest.WantNotBlank(t, markdown, render(markdown))
		markuptest.WantEveryWord(t, markdown, render(markdown))
	})
}

func TestThePrefixMarksTheAssistantOnTheOwnersNumber(t *testing.T) {
	for _, c := range []struct {
		dedicated            bool
		settings, text, want string
	}{
		{false, "", "**Hi.**", "[chela] *Hi.*"},
		{false, "", "> Hi.", "[chela]\n> Hi."},
		{false, `{"responsePrefix": ""}`, "Hi.", "Hi."},
		{true, "", "Hi.", "Hi."},
		{true, `{"responsePrefix": "🦞"}`, "Hi.", "🦞 Hi."},
	} {
		r := linkedRig(t, c.dedicated, c.settings)
		r.send(bridge.Outgoing{Chat: annChat, Text: c.text})
		if got := r.lastSent().GetConversation(); got != c.want {
			t.Errorf("%+v sent %q", c, got)
		}
	}
}

func TestEachAttemptHasTheSameID(t *testing.T) {
	r := linkedRig(t, true, "")
	out := bridge.Outgoing{Key: strings.Repeat("a", 32), Chat: annChat, Text: "Hi."}
	r.service.sendErr = whatsmeow.ErrMessageTimedOut
	_, err := r.Send(t.Context(), out)
	wantFailure(t, err, bridge.Transient, "did not confirm")
	r.service.sendErr = nil
	for range 2 {
		r.restart()
		_, err = r.Send(t.Context(), out)
		r.must(err)
	}
	sent := r.service.sent
	if len(sent) != 2 || sent[0].id != sent[1].id || !regexp.MustCompile(`^3EB0[0-9A-F]{18}$`).MatchString(sent[0].id) {
		t.Errorf("WhatsApp got %v", sent)
	}
}

func TestAFailedSendSaysWhetherToTryAgain(t *testing.T) {
	r := linkedRig(t, true, "")
	serverError := func(code int) error { return fmt.Errorf("%w %d", whatsmeow.ErrServerReturnedError, code) }
	for _, c := range []struct {
		chat string
		err  error
		kind bridge.ErrorKind
		text string
	}{
		{"+15555550999", nil, bridge.Permanent, "is not on WhatsApp"},
		{"status@broadcast", nil, bridge.Permanent, "is not a phone number"},
		{"1@newsletter", nil, bridge.Permanent, "is not a phone number"},
		{"1-2@g.us", fmt.Errorf("failed to get group members: %w", whatsmeow.ErrNotInGroup), bridge.Permanent, "not in that"},
		{annChat.ID, serverError(463), bridge.Permanent, "code 463"},
		{annChat.ID, serverError(429), bridge.Transient, "code 429"},
		{annChat.ID, serverError(503), bridge.Transient, "code 503"},
	} {
		r.service.sendErr = c.err
		_, err := r.Send(t.Context(), bridge.Outgoing{Key: "1", Chat: bridge.Chat{ID: c.chat}, Text: "Hi."})
		wantFailure(t, err, c.kind, c.text)
	}
}

func TestAReplyQuotesAndDisappearsLikeItsMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := linkedRig(t, true, "").listen()
		r.hear(event(annInFamily, "1", extended("When?", &waE2E.ContextInfo{Expiration: new(uint32(86400))})))
		r.send(bridge.Outgoing{Chat: familyChat, Text: "Now.", ReplyTo: "1"})
		info := r.lastSent().GetExtendedTextMessage().GetContextInfo()
		quoted := info.GetQuotedMessage().GetConversation()
		got := fmt.Sprintf("%s %s %s %d", info.GetStanzaID(), info.GetParticipant(), quoted, info.GetExpiration())
		if got != "1 123@lid When? 86400" {
			t.Errorf("the reply has %s", got)
		}

		r.restart()
		r.send(bridge.Outgoing{Chat: familyChat, Text: "Later.", ReplyTo: "1"})
		if r.lastSent().GetConversation() != "Later." {
			t.Errorf("a reply to a forgotten text is %v", r.lastSent())
		}
		reaction := bridge.Reaction{MessageRef: bridge.MessageRef{Chat: familyChat, ID: "1"}, Emoji: "👍"}
		r.must(r.React(t.Context(), reaction))
		if key := r.lastSent().GetReactionMessage().GetKey(); key.GetFromMe() || key.GetParticipant() != annLID.String() {
			t.Errorf("the reaction is to %v", key)
		}
		reaction.ID = "2"
		wantFailure(t, r.React(t.Context(), reaction), bridge.Permanent, "no message")
		wantFailure(t, linkedRig(t, true, `{"noReactions": true}`).React(t.Context(), reaction), bridge.Permanent, "reactionLevel")
	})
}

func TestOnlyAChatThatIsAnsweredSeesSignsOfLife(t *testing.T) {
	const typing, typingInGroup = "composing in 15555550123@s.whatsapp.net", "composing in 120363@g.us"
	for _, c := range []struct {
		dedicated bool
		settings  string
		want      []string
	}{
		{true, "", []string{"available", "read [1] in 123@lid", typing, typing, "read [4] in 120363@g.us", typingInGroup}},
		{true, `{"sendReadReceipts": false}`, []string{"available", typing, typing, typingInGroup}},
		{false, "", []string{"unavailable", typing, typing, typingInGroup}},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := linkedRig(t, c.dedicated, c.settings).listen()
			stranger := fromAnn
			stranger.Chat, stranger.Sender, stranger.SenderAlt = bobLID, bobLID, bobLID
			r.hear(event(fromAnn, "1", plain("Hi.")), event(stranger, "2", plain("Hi.")),
				event(bobInFamily, "3", plain("Hi.")), event(annInFamily, "4", mentioning("@100 hi", ownLID)))
			for _, chat := range []bridge.Chat{annChat, annChat, selfChat, familyChat} {
				r.must(r.Typing(t.Context(), chat))
			}
			if !slices.Equal(r.service.signals, c.want) {
				t.Errorf("got %q, want %q", r.service.signals, c.want)
			}
		})
	}
}

func oggPage(samples uint64, body string) []byte {
	page := binary.LittleEndian.AppendUint64([]byte("OggS\x00\x00"), samples)
	return append(append(page, make([]byte, 14)...), body...)
}

func TestFilesGoBothWays(t *testing.T) {
	r := linkedRig(t, true, "")
	var picture bytes.Buffer
	r.must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 3, 2))))
	for _, c := range []struct {
		mediaType string
		content   []byte
		want      string
	}{
		{"image/png", picture.Bytes(), "photo image/png 0"},
		{"image/png", []byte("broken"), " image/png 0"},
		{"audio/ogg", append(oggPage(0, "OpusHead"), oggPage(3*48000, "sound")...), "voice audio/ogg 3"},
		{"audio/ogg", oggPage(0, "\x01vorbis"), " audio/ogg 0"},
		{"audio/mpeg", []byte("ID3"), "audio audio/mpeg 0"},
		{"video/mp4", []byte("ftyp"), "video video/mp4 0"},
		{"application/pdf", []byte("%PDF"), " application/pdf 0"},
	} {
		path := filepath.Join(t.TempDir(), "file")
		r.must(os.WriteFile(path, c.content, 0o600))
		r.send(bridge.Outgoing{Chat: annChat, File: &bridge.File{Path: path, Name: "a", MediaType: c.mediaType, Size: int64(len(c.content))}})
		file := contentOf(r.lastSent()).file
		var fetched bytes.Buffer
		r.must(r.Fetch(t.Context(), file.Ref, &fetched))
		if got := fmt.Sprint(file.Kind, " ", file.MediaType, " ", file.Seconds); got != c.want || !bytes.Equal(fetched.Bytes(), c.content) {
			t.Errorf("%s went as %q, and came back as %q", c.mediaType, got, fetched.Bytes())
		}
	}
}

func TestAFileThatIsGoneOrNotAsClaimedIsRefused(t *testing.T) {
	r := linkedRig(t, true, "")
	path := filepath.Join(t.TempDir(), "file")
	r.must(os.WriteFile(path, make([]byte, 1000), 0o600))
	r.send(bridge.Outgoing{Chat: annChat, File: &bridge.File{Path: path, Name: "a", Size: 1000}})
	document := r.lastSent().DocumentMessage
	var fetched bytes.Buffer
	wantFailure(t, r.Fetch(t.Context(), refOf(document, 10), &fetched), bridge.Permanent, "not the one")
	clear(r.service.files)
	wantFailure(t, r.Fetch(t.Context(), refOf(document, 1000), &fetched), bridge.Permanent, "no longer has")
	if left, _ := filepath.Glob(filepath.Join(r.dir, "download-*")); fetched.Len() > 0 || len(left) > 0 {
		t.Errorf("%d bytes were passed on, and %q are left", fetched.Len(), left)
	}
}

func FuzzShape(f *testing.F) {
	f.Add(append(oggPage(0, "OpusHead"), oggPage(1<<63, "")...))
	f.Fuzz(func(t *testing.T, data []byte) {
		s := shapeOf(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), "audio/ogg")
		if s.voice && !bytes.Contains(data, []byte("OpusHead")) {
			t.Errorf("%q went as a voice note", data)
		}
	})
}
