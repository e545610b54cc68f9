package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/setup/clawhub"
	"github.com/chela-agent/chela/internal/ui/report"
)

// skillCommands are `chela skills`.
type skillCommands struct{ *invocation }

func (a skillCommands) command() *cobra.Command {
	return group("skills", "Work with skills",
		a.listCommand(), a.infoCommand(), a.searchCommand(),
		a.installCommand(), a.updateCommand(), a.removeCommand())
}

func (a skillCommands) listCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List every skill, with the reason for each that is not offered",
		Args:  cobra.NoArgs,
		RunE: a.view(func(ctx context.Context, s *agent.Session, _ []string) error {
			preview, err := s.Preview(ctx, "")
			if err != nil {
				return err
			}
			a.printCaveats(s, preview.Starter, preview.Warnings)
			list := report.NewSkillList(preview)
			return a.result(list, list.Text())
		}),
	}
}

// infoCommand never asks ClawHub, as the model may run it without approval.
func (a skillCommands) infoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "info NAME",
		Short: "Describe a skill, and say where it came from",
		Args:  cobra.ExactArgs(1),
		RunE: a.view(func(ctx context.Context, s *agent.Session, args []string) error {
			preview, err := s.Preview(ctx, "")
			if err != nil {
				return err
			}
			info, found := report.FindSkill(preview, args[0])
			if !found {
				return fmt.Errorf("there is no skill %q; `chela skills list` shows yours, and `chela skills search` ClawHub's", args[0])
			}
			return a.result(info, info.Text())
		}),
	}
}

func (a skillCommands) searchCommand() *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use:   "search WORDS...",
		Short: "Find skills on ClawHub",
		Args: func(_ *cobra.Command, args []string) error {
			if strings.TrimSpace(strings.Join(args, "")) == "" || limit < 1 {
				return errors.New("give some words to search for, and a --limit above 0 if any")
			}
			return nil
		},
		RunE: a.action(func(ctx context.Context, rt *agent.Runtime, args []string) error {
			matches, err := clawhub.New(rt.Config.Env.Get).Search(ctx, strings.Join(args, " "), limit)
			if err != nil {
				return err
			}
			found := report.SkillSearch{Results: matches}
			return a.result(found, found.Text())
		}),
	}
	cmd.Flags().IntVar(&limit, "limit", 10, "the most results")
	return cmd
}
