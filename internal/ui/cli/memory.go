package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/memory"
	"github.com/chela-agent/chela/internal/tool/notes"
)

// memoryCommands are `chela memory`.
type memoryCommands struct{ *invocation }

func (a memoryCommands) command() *cobra.Command {
	return group("memory", "Work with the agent's notes and past conversations",
		a.sessionFlags(a.searchCommand()), a.sessionFlags(a.indexCommand()))
}

func (a memoryCommands) searchCommand() *cobra.Command {
	var q memory.Query
	search := &cobra.Command{
		Use:   "search QUERY...",
		Short: "Search the notes and past conversations, as the model's memory_search does",
		Args: func(_ *cobra.Command, args []string) error {
			q.Text = strings.Join(args, " ")
			if strings.TrimSpace(q.Text) == "" {
				return errors.New("give a question or some keywords to search for")
			}
			if q.MaxResults < 0 || q.MinScore < 0 || q.MinScore > 1 {
				return errors.New("--max-results cannot be negative, and --min-score goes from 0 to 1")
			}
			return nil
		},
		RunE: a.view(func(ctx context.Context, s *agent.Session, _ []string) error {
			run, err := s.ToolRun(ctx)
			if err != nil {
				return err
			}
			found, err := notesOf(s.Runtime).Search(ctx, run, q)
			if err != nil {
				return err
			}
			if s.Runtime.Config.Env.Get(execenv.ByModelVariable) != "" {
				found = withoutOutsiders(found)
			}
			for i, warning := range found.Warnings {
				found.Warnings[i] = a.mask(warning)
			}
			a.warn(found.Warnings...)
			return a.result(found, memoryText(found.Results))
		}),
	}
	search.Flags().IntVar(&q.MaxResults, "max-results", 0, "the most results, up to 100 (default: 6, or as configured)")
	search.Flags().Float64Var(&q.MinScore, "min-score", 0, "leave out results below this share of the best one's score")
	return search
}

// withoutOutsiders leaves out the results that draw on outsiders' text, since a command's output cannot be marked as such.
func withoutOutsiders(found memory.Found) memory.Found {
	all := len(found.Results)
	found.Results = slices.DeleteFunc(found.Results, func(r memory.Result) bool { return r.Outside != "" })
	if left := all - len(found.Results); left > 0 {
		const format = "results that draw on outsiders' text were left out (%d); the memory_search tool gives them"
		found.Warnings = append(found.Warnings, fmt.Sprintf(format, left))
	}
	return found
}

func (a memoryCommands) indexCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "index",
		Short: "Index and embed everything now, which searches otherwise do on the way",
		Args:  cobra.NoArgs,
		RunE: a.view(func(ctx context.Context, s *agent.Session, _ []string) error {
			run, err := s.ToolRun(ctx)
			if err != nil {
				return err
			}
			indexed, err := notesOf(s.Runtime).Index(ctx, run)
			if err != nil {
				return err
			}
			a.warn(indexed.Warnings...)
			by := "keywords"
			if indexed.Embedded {
				by = "keywords and meaning"
			}
			text := fmt.Sprintf("Indexed by %s. Files: %d; passages: %d.", by, indexed.Files, indexed.Passages)
			if indexed.Conversations > 0 {
				text += fmt.Sprintf(" Conversations: %d.", indexed.Conversations)
			}
			return a.result(indexed, text+"\n")
		}),
	}
}

func memoryText(results []memory.Result) string {
	if len(results) == 0 {
		return "No match.\n"
	}
	blocks := make([]string, len(results))
	for i, r := range results {
		blocks[i] = fmt.Sprintf("%.2f  %s%s\n", r.Score, r.Citation(), origin(r))
		for line := range strings.SplitSeq(r.Snippet, "\n") {
			blocks[i] += strings.TrimRight("      "+line, " ") + "\n"
		}
	}
	return strings.Join(blocks, "\n")
}

// origin says when and where a result was said, if it is from a conversation.
func origin(r memory.Result) string {
	switch {
	case r.Date == "":
		return ""
	case r.Outside != "":
		return fmt.Sprintf("  %s  %s  (draws on %s)", r.Date, r.SessionKey, r.Outside)
	}
	return fmt.Sprintf("  %s  %s", r.Date, r.SessionKey)
}

func notesOf(rt *agent.Runtime) notes.Source {
	return notes.Source{Models: rt.Models, Hostname: rt.Hostname}
}
