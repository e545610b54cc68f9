package cli

import (
	"io"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/ui/terminal"
)

// A turnPrinter streams a turn's events to the console.
type turnPrinter struct {
	console
	quiet   bool // print no reply
	verbose bool

	text     agent.Deduplicator
	thinking bool // standard error is in the middle of a line
	failure  error
}

func (p *turnPrinter) handle(e agent.Event) {
	p.screen.Lock()
	defer p.screen.Unlock()
	_, thinking := e.(agent.ThinkingDelta)
	if p.thinking && !thinking {
		p.note("")
	}
	p.thinking = thinking
	p.text.Write, p.text.Break = p.write, p.endLine
	p.text.Handle(e)
	switch e := e.(type) {
	case agent.ThinkingDelta:
		_, _ = io.WriteString(p.err, terminal.Printable(e.Text))
	case agent.Attachment:
		p.write(e.Path + "\n")
	case agent.ToolCall:
		if p.verbose {
			p.note("> %s %s", e.Name, e.Arguments)
		}
	case agent.Warning:
		p.warn(e.Text)
	case agent.Progress:
		p.note("%s", e.Text)
	}
}

func (p *turnPrinter) endLine(printed string) {
	if !strings.HasSuffix(printed, "\n") {
		p.write("\n")
	}
}

func (p *turnPrinter) write(text string) {
	if !p.quiet && p.failure == nil {
		p.failure = p.print(text)
	}
}

// finish ends the last line, and returns the first failure to print.
func (p *turnPrinter) finish() error {
	p.handle(agent.MessageEnd{})
	return p.failure
}
