package cli

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/docs"
	"github.com/chela-agent/chela/internal/ui/terminal"
)

const indexTopic = "README"

// topics returns the manual's pages, less its index.
func topics() (names []string) {
	files, _ := fs.Glob(docs.Pages, "*.md") // The pattern is well formed.
	for _, file := range files {
		if name := strings.TrimSuffix(file, ".md"); name != indexTopic {
			names = append(names, name)
		}
	}
	return names
}

// docsCommands are `chela docs`.
type docsCommands struct{ *invocation }

func (a docsCommands) command() *cobra.Command {
	topic := indexTopic
	return &cobra.Command{
		Use:               "docs [TOPIC]",
		Short:             "Read the manual",
		Example:           "  chela docs\n  chela docs models",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: firstArgument(func(*cobra.Command) []string { return topics() }),
		PreRunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			topic = strings.TrimSuffix(strings.ToLower(args[0]), ".md")
			if !slices.Contains(topics(), topic) {
				return fmt.Errorf("the manual has no topic %q; it has %s", args[0], strings.Join(topics(), ", "))
			}
			return nil
		},
		RunE: func(*cobra.Command, []string) error { // It reads no config, which may be what the reader has to mend.
			a.started = true
			return a.printPage(topic)
		},
	}
}

func (a docsCommands) printPage(topic string) error {
	page, err := fs.ReadFile(docs.Pages, topic+".md")
	if err != nil {
		return err
	}
	text, look := string(page), terminal.LookOf(os.Stdout)
	if topic == indexTopic {
		text += "\n`chela docs TOPIC` shows a page: " + strings.Join(topics(), ", ") + ".\n"
	}
	if look.Width == 0 || a.json {
		return a.result(struct {
			Topic  string   `json:"topic"`
			Text   string   `json:"text"`
			Topics []string `json:"topics"`
		}{topic, text, topics()}, text)
	}
	look.Width = min(look.Width, widestText)
	return a.printRows(look.Document(text))
}
