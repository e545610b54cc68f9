package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel/markup"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/ui/terminal"
)

const (
	frameTime = 50 * time.Millisecond
	// widestText keeps prose readable in a wide window.
	widestText = 110
)

// A chatView draws one turn. Text is collected as it comes and drawn in frames,
// so the work does not grow with the number of pieces.
type chatView struct {
	mask   func(string) string
	warned map[string]bool // The chat shows each warning once.
	// verbatim says that the text is a command's answer, in columns, and not Markdown.
	verbatim bool

	mu       sync.Mutex
	look     terminal.Look
	live     terminal.Live
	dedupe   agent.Deduplicator
	open     strings.Builder // is the text whose layout may still change
	thinking bool            // says that open is the model's thinking
	last     rowKind
	typing   *terminal.Typing
	// entered gets each line that is typed. No key is read until it is set.
	entered func(line string)
}

func (c *chat) newView() *chatView {
	v := &chatView{mask: c.rt.Mask, warned: c.warned, typing: &c.typing, look: chatLook(), live: terminal.Live{Out: c.out}}
	v.dedupe = agent.Deduplicator{Write: func(piece string) { v.add(piece, false) }, Break: func(string) { v.flush() }}
	return v
}

// chatLook measures the terminal for a chat. It leaves the last column free, where terminals differ in how they wrap.
func chatLook() terminal.Look {
	look := terminal.LookOf(os.Stdout)
	look.Width = min(look.Width-1, widestText)
	return look
}

// start draws frames until finish is called.
func (v *chatView) start() (finish func()) {
	began, done := time.Now(), make(chan struct{})
	var frames sync.WaitGroup
	frames.Go(func() {
		tick := time.Tick(frameTime)
		for {
			select {
			case <-tick:
				v.readKeys()
				v.frame(time.Since(began))
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		frames.Wait()
		v.handle(agent.MessageEnd{})
	}
}

// listen has each line that is typed from now on shown, and passed to entered.
func (v *chatView) listen(entered func(line string)) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.entered = entered
}

// readKeys reads under the lock, which a question holds while it waits for its answer.
func (v *chatView) readKeys() {
	var lines []string
	v.mu.Lock()
	entered := v.entered
	if entered != nil {
		lines = v.typing.Read()
	}
	v.mu.Unlock()
	for _, line := range lines {
		v.interject(terminal.Green, "› ", line)
		entered(line)
	}
}

// interject is remark for any goroutine. It draws above the text that is still arriving, so as not to break a sentence.
func (v *chatView) interject(style terminal.Style, marker, text string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.keep(v.remarkRows(style, marker, text), noteRows)
}

func (v *chatView) frame(elapsed time.Duration) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.look = chatLook()
	if text := v.open.String(); !v.thinking && !v.verbatim {
		if n := markup.Settled(text); n > 0 {
			v.open.Reset()
			v.open.WriteString(text[n:])
			v.keep(v.look.Markdown(text[:n]), proseRows)
		}
	}
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	status := fmt.Sprintf("%c %ds · Ctrl-C stops", spinner[int(elapsed/(2*frameTime))%len(spinner)], int(elapsed.Seconds()))
	rows := append(v.spaced(v.openRows(), proseRows), "", v.look.Paint(terminal.Dim, terminal.Clip(status, v.look.Width)))
	if typed := v.typing.Text(); typed != "" {
		rows = append(rows, terminal.Hang(v.look.Paint(terminal.Green, "› "), terminal.Printable(typed), v.look.Width)...)
	}
	v.live.Show(rows, v.look.Height)
}

func (v *chatView) handle(e agent.Event) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.dedupe.Handle(e)
	switch e := e.(type) {
	case agent.ThinkingDelta:
		v.add(e.Text, true)
	case agent.MessageEnd:
		v.flush()
	case agent.ToolCall:
		name, summary := e.Describe()
		name = terminal.Clip(terminal.Printable(name), v.look.Width/2)
		summary = terminal.Clip(terminal.Printable(v.mask(summary)), v.look.Width-terminal.Width(name)-3)
		v.addNote([]string{v.look.Paint(terminal.Green, "▸ ") + name + " " + v.look.Paint(terminal.Dim, summary)})
	case agent.Attachment:
		v.remark(terminal.Cyan, "file: ", e.Path)
	case agent.Warning:
		if !v.warned[e.Text] {
			v.warned[e.Text] = true
			v.remark(terminal.Yellow, "! ", e.Text)
		}
	case agent.Progress:
		v.remark(terminal.Dim, "", e.Text)
	}
}

func (v *chatView) ask(ctx context.Context, request approval.Request) (approval.Answer, error) {
	v.mu.Lock() // No frame may be drawn over the question.
	defer v.mu.Unlock()
	v.flush()
	terminal.MarkPastes(v.live.Out, false)
	defer terminal.MarkPastes(v.live.Out, true)
	v.last = proseRows
	return askApproval(ctx, v.live.Out, v.look, request)
}

func (v *chatView) add(piece string, thinking bool) {
	if thinking != v.thinking {
		v.flush()
	}
	v.thinking = thinking
	v.open.WriteString(piece)
}

func (v *chatView) openRows() []string {
	text := strings.Trim(terminal.Printable(v.open.String()), "\n")
	switch {
	case text == "":
		return nil
	case v.thinking:
		return terminal.Wrap(v.look.Paint(terminal.Dim, v.look.Paint(terminal.Italic, text)), v.look.Width)
	case v.verbatim:
		return terminal.Wrap(text, v.look.Width)
	}
	return v.look.Markdown(v.open.String())
}

// flush draws the open text for good, and takes the spinner away.
func (v *chatView) flush() {
	v.keep(v.openRows(), proseRows)
	v.open.Reset()
}

// remark shows what chela has to say, which may quote a model or a file.
func (v *chatView) remark(style terminal.Style, marker, text string) {
	v.addNote(v.remarkRows(style, marker, text))
}

func (v *chatView) remarkRows(style terminal.Style, marker, text string) []string {
	return terminal.Hang(v.look.Paint(style, marker), v.look.Paint(style, terminal.Printable(v.mask(text))), v.look.Width)
}

func (v *chatView) addNote(rows []string) {
	v.flush()
	v.keep(rows, noteRows)
}

func (v *chatView) keep(rows []string, kind rowKind) {
	v.live.Keep(v.spaced(rows, kind))
	if len(rows) > 0 {
		v.last = kind
	}
}

// spaced puts a blank row before some rows, unless both they and those before them are chela's own notes.
func (v *chatView) spaced(rows []string, kind rowKind) []string {
	if len(rows) == 0 || kind == noteRows && v.last == noteRows {
		return rows
	}
	return slices.Insert(rows, 0, "")
}

type rowKind int

const (
	proseRows rowKind = iota
	noteRows
)
