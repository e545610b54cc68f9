// Package attach turns what is attached to a message into what the model gets: a line with the path of each saved
// file, the pictures, and the words of a recording. Chats, the terminal and the page all use it.
package attach

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/picture"
	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/guard/outsider"
	"github.com/chela-agent/chela/internal/store/attachments"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

const (
	// maxImages is the most pictures that one message shows. It holds the largest album.
	maxImages = 10
	// maxPasteBytes is the longest paste that is put in the message. A longer one is read like any file.
	maxPasteBytes = 64 << 10
	fetchTimeout  = 10 * time.Minute
	fetchAttempts = 3
	// advicePrefix starts the line that tells the model how to keep a file.
	advicePrefix = "[Attachments are read-only"
	// transcriptPrefix starts the line that has the words of a recording.
	transcriptPrefix = "[Machine transcript:] "
)

// A Source is an attachment, with who sent it and how to get it.
type Source struct {
	channel.Attachment
	// Guest says that the sender is no owner, and PassedOn that they only forwarded or quoted what another person made.
	Guest, PassedOn bool
	// Background says that it came with a message which was not for the assistant. It is saved, but not shown or transcribed.
	Background bool
	// Limit is the most bytes that it may have.
	Limit int64
	// Fetch makes one attempt to write the content. It is tried again after a [*channel.Error] that is not permanent.
	Fetch func(context.Context, io.Writer) error
}

// An Intake takes in the attachments of one message to the model.
type Intake struct {
	session *agent.Session
	folder  attachments.Folder
	images  []llm.Image
	saved   bool   // a file that the owner may want to keep
	picked  string // the model that the message itself names
	// othersSpeak says that a transcript is of a sound file, which anyone may have made.
	othersSpeak bool
}

// New returns the intake for a session's next message.
func New(s *agent.Session) *Intake {
	return &Intake{session: s, folder: execenv.AttachmentsOf(s.Runtime.Config, s.Audience)}
}

// Take saves an attachment, and returns the text that stands for it in the message.
func (in *Intake) Take(ctx context.Context, src Source) (string, error) {
	file, err := in.save(ctx, src)
	if err != nil {
		return "", err
	}
	return in.describe(ctx, src, file), nil
}

// describe returns the text that stands for a saved file.
func (in *Intake) describe(ctx context.Context, src Source, file attachments.File) string {
	in.saved = in.saved || src.Kind != channel.VoiceNote
	rules, _ := in.session.Policy() // Without a usable model there is no turn, and the turn says why.
	path := execenv.AttachmentPath(in.folder, file, rules.Sandboxed)
	return fmt.Sprintf("[%s: %s (%s)]", label(src.Attachment), path, measure(src.Attachment, file)) + in.content(ctx, src, file)
}

// Missing returns the text that stands for an attachment which was not saved.
func Missing(a channel.Attachment, why error) string {
	return fmt.Sprintf("[%s %q is not available: %v]", label(a), fileName(a), why)
}

// AddTo gives a message the pictures that were taken in, and tells the model how to keep a file.
func (in *Intake) AddTo(m *agent.Message) {
	m.Images = append(m.Images, in.images...)
	if in.othersSpeak && m.Outside == nil {
		m.Outside = &window.Outside{Source: outsider.Document}
	}
	if in.saved && in.session.Audience.Owner {
		m.Text += fmt.Sprintf("\n"+advicePrefix+", and go after %d days. "+
			"To save one, cp it into the workspace; or, with no approval needed, call write {path, from}.]", attachments.KeptDays)
	}
}

func (in *Intake) save(ctx context.Context, src Source) (attachments.File, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	incoming := attachments.Incoming{
		ID: cmp.Or(src.ID, src.Ref), Name: fileName(src.Attachment), Size: src.Size, Limit: src.Limit, Guest: src.Guest,
		IsOwn: func(head []byte) bool { return !src.PassedOn && (src.Kind == channel.VoiceNote || picture.Is(head)) },
		Fetch: func(w io.Writer) error { return src.Fetch(ctx, w) },
	}
	for attempt := 1; ; attempt++ {
		file, err := in.folder.Save(incoming, in.session.Runtime.Now())
		failure, isService := errors.AsType[*channel.Error](err)
		if !isService || failure.Permanent || attempt == fetchAttempts {
			return file, err
		}
		if !timespan.Wait(ctx, max(failure.RetryAfter, time.Duration(attempt)*500*time.Millisecond)) {
			return file, err
		}
	}
}

// content returns what follows a file's line, starting with a line break, or "" if the model is left to read the file.
func (in *Intake) content(ctx context.Context, src Source, file attachments.File) string {
	switch {
	case src.Background:
		return ""
	case src.Kind == channel.Paste:
		return pasted(file)
	case picture.Is(file.Head()):
		return in.show(ctx, file)
	case soundType(src.Attachment) != "":
		return in.transcript(ctx, src, file)
	}
	return ""
}

func pasted(file attachments.File) string {
	text, err := textfile.ReadFile(file.Path, maxPasteBytes)
	if err != nil || text.BadLine > 0 {
		return ""
	}
	return "\n" + text.Content
}

// show adds a picture to the message, upright and scaled, and returns what must be said of that.
func (in *Intake) show(ctx context.Context, file attachments.File) string {
	const tooMany = "\n[That picture is not shown, as this message has too many. Read it to see it.]"
	if len(in.images) >= maxImages {
		return tooMany
	}
	fitted, err := fit(ctx, file)
	switch {
	case err != nil:
		return fmt.Sprintf("\n[That picture cannot be shown: %v]", err)
	case len(in.images)+len(fitted.Images) > maxImages:
		return tooMany
	}
	in.images = append(in.images, fitted.Images...)
	if fitted.Note == "" {
		return ""
	}
	return "\n" + fitted.Note
}

func label(a channel.Attachment) string {
	kind := cmp.Or(string(a.Kind), "file")
	if a.Quoted {
		return "quoted " + kind
	}
	return kind
}

func measure(a channel.Attachment, file attachments.File) string {
	if a.Seconds > 0 {
		return fmt.Sprintf("%d s, %s", a.Seconds, textfile.Size(file.Size))
	}
	return textfile.Size(file.Size)
}
