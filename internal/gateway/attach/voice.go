package attach

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/provider/speech"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/store/attachments"
)

// maxTranscript is about an hour of speech, in bytes. More would crowd out the conversation.
const maxTranscript = 48 << 10

// soundType returns the media type of an attachment that is a recording, and otherwise "".
func soundType(a channel.Attachment) string {
	extension := strings.ToLower(filepath.Ext(a.Name))
	switch {
	case a.Kind == channel.VoiceNote || strings.HasPrefix(a.MediaType, "audio/"):
		return cmp.Or(a.MediaType, "audio/ogg")
	case slices.Contains(strings.Fields(".aac .amr .flac .m4a .mp3 .oga .ogg .opus .wav"), extension):
		return "audio/" + extension[1:]
	}
	return ""
}

// transcript returns a recording's words, or why there are none, as what follows its line.
func (in *Intake) transcript(ctx context.Context, src Source, saved attachments.File) string {
	text, err := in.transcribe(ctx, src, saved)
	switch {
	case errors.Is(err, speech.ErrNoSpeech):
		return "\n[No speech was heard in it.]"
	case err != nil && in.session.Audience.Shared: // The cause can name paths and settings.
		return "\n[It could not be transcribed, so you have not heard it. Say so, and ask for text.]"
	case err != nil:
		return fmt.Sprintf("\n[It could not be transcribed, so you have not heard it. Tell the user why: %s]",
			in.session.Runtime.Mask(err.Error()))
	}
	in.othersSpeak = in.othersSpeak || src.Kind != channel.VoiceNote
	if len(text) > maxTranscript {
		text = strings.ToValidUTF8(text[:maxTranscript], "") + fmt.Sprintf("… [cut: the first %d of %d bytes]", maxTranscript, len(text))
	}
	return "\n" + transcriptPrefix + text
}

func (in *Intake) transcribe(ctx context.Context, src Source, saved attachments.File) (string, error) {
	s := in.session
	if key := s.Audience.Key; !s.Runtime.Config.Speech.Value.Covers(key.Channel, chatType(key), key.String()) {
		return "", errors.New("tools.media.audio turns that off here")
	}
	file, err := os.Open(saved.Path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	transcriber := speech.Transcriber{
		Models: s.Runtime.Models, Agent: s.Agent, Picked: cmp.Or(in.picked, s.Conversation.Settings.Model), Meter: speechMeter{s},
	}
	recording := speech.Recording{File: file, Size: saved.Size, MediaType: soundType(src.Attachment), Seconds: src.Seconds}
	return transcriber.Transcribe(ctx, recording)
}

// A speechMeter is the [speech.Meter] of a session's budget.
type speechMeter struct{ session *agent.Session }

func (m speechMeter) Admit(ctx context.Context) error {
	return m.session.Runtime.Budget.Admit(ctx, m.session.Agent, false)
}

func (m speechMeter) Charge(ctx context.Context, dollars float64) {
	// The transcript is paid for, so it is kept. The turn's own commit comes next, and reports a store that cannot be written.
	_ = m.session.Charge(ctx, store.Call{Purpose: store.Transcript, Cost: &dollars})
}

func chatType(key policy.Key) string {
	switch {
	case key.Kind != policy.Group:
		return string(channel.Direct)
	case strings.Contains(key.String(), ":"+string(channel.Room)+":"):
		return string(channel.Room)
	}
	return string(channel.Group)
}
