package attach

import (
	"context"
	"io"
	"math"
	"path"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/store/attachments"
)

// Upload saves an owner's file for a later message to a session, and returns its [attachments.Ref]. Only the quotas limit its size.
func Upload(ctx context.Context, s *agent.Session, a channel.Attachment, content io.Reader) (ref string, err error) {
	fetch := func(_ context.Context, w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	}
	file, err := New(s).save(ctx, Source{Attachment: a, Limit: math.MaxInt64, Fetch: fetch})
	return attachments.Ref(file.Path), err
}

// Uploaded is [Files] for files that the session's folder has already.
func Uploaded(ctx context.Context, s *agent.Session, m *agent.Message, refs []string) error {
	intake := New(s)
	for _, ref := range refs {
		file, err := intake.folder.Find(ref)
		if err != nil {
			return err
		}
		text := intake.describe(ctx, Source{Attachment: channel.Attachment{Name: path.Base(ref)}}, file)
		m.Text = strings.TrimLeft(m.Text+"\n"+text, "\n")
	}
	intake.AddTo(m)
	return nil
}

// A Described is a file as a stored message has it.
type Described struct {
	Ref string
	// Note is what the model was told of it, such as the words of a recording, or why a picture is not shown.
	Note string
}

// Split takes a stored message apart into its words and its files. It leaves out the advice on keeping those.
func Split(message string) (text string, files []Described) {
	var kept []string
	followsFile := false
	for line := range strings.SplitSeq(message, "\n") {
		ref, isFile := refIn(line)
		note, isNote := noteIn(line)
		switch {
		case isFile:
			files = append(files, Described{Ref: ref})
		case len(files) > 0 && strings.HasPrefix(line, advicePrefix):
		case followsFile && isNote:
			files[len(files)-1].Note = note
		default:
			kept = append(kept, line)
		}
		followsFile = isFile
	}
	return strings.Join(kept, "\n"), files
}

// noteIn reads a line that [Intake.content] wrote for a picture or a recording.
func noteIn(line string) (note string, isNote bool) {
	if words, isTranscript := strings.CutPrefix(line, transcriptPrefix); isTranscript {
		return "“" + words + "”", true
	}
	return strings.Trim(line, "[]"), strings.HasPrefix(line, "[") && strings.HasSuffix(line, "]")
}

// refIn reads a line that [Intake.describe] wrote.
func refIn(line string) (ref string, isFile bool) {
	_, rest, _ := strings.Cut(line, ": ")
	end := strings.LastIndex(rest, " (")
	if !strings.HasPrefix(line, "[") || !strings.HasSuffix(line, ")]") || end < 0 {
		return "", false
	}
	ref = attachments.Ref(rest[:end])
	return ref, attachments.IsRef(ref)
}
