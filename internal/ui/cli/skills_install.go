package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/setup/clawhub"
	"github.com/chela-agent/chela/internal/setup/install"
	"github.com/chela-agent/chela/internal/ui/report"
)

// skillsFolderFlags are those of the commands that change a skills folder.
type skillsFolderFlags struct{ force, global, grant bool }

func (f *skillsFolderFlags) addTo(cmd *cobra.Command, forceUsage string) *cobra.Command {
	cmd.Flags().BoolVar(&f.force, "force", false, forceUsage)
	cmd.Flags().BoolVar(&f.global, "global", false, "use the skills folder that all agents share, not the workspace's")
	return cmd
}

func (f *skillsFolderFlags) addGrantTo(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.grant, "grant", false, "grant the hosts, keys and folders that the skill names, without asking")
}

func (f *skillsFolderFlags) folder(s *agent.Session) (install.SkillsFolder, error) {
	folder := install.SkillsFolder{Base: s.Agent.Workspace, Now: s.Runtime.Now, Lock: s.Runtime.Store.Locks().Lock}
	if !f.global {
		return folder, nil
	}
	folder.Base = s.Runtime.Config.Home
	if folder.Base != s.Runtime.Config.StateDir {
		return folder, fmt.Errorf("the shared skills are OpenClaw's, in %s, where chela writes nothing; "+
			"leave out --global to use the workspace", folder.Base)
	}
	return folder, os.MkdirAll(folder.Base, 0o700)
}

func fetcher(s *agent.Session) install.Fetcher {
	return install.Fetcher{Hub: clawhub.New(s.Runtime.Config.Env.Get), Environ: s.Runtime.Config.Env.ForChild()}
}

func (a skillCommands) installCommand() *cobra.Command {
	var flags skillsFolderFlags
	var name, version, subfolder string
	cmd := &cobra.Command{
		Use:   "install SOURCE",
		Short: "Install a skill from ClawHub, a git URL, a folder or a zip file",
		Example: `  chela skills install @owner/weather
  chela skills install git:owner/repo@v2 --path skills/weather
  chela skills install ./weather`,
		Args: cobra.ExactArgs(1),
		RunE: a.view(func(ctx context.Context, s *agent.Session, args []string) error {
			folder, err := flags.folder(s)
			if err != nil {
				return err
			}
			source, err := install.ParseSource(args[0])
			if err != nil {
				return err
			}
			source.Version, source.Path = cmp.Or(version, source.Version), cmp.Or(subfolder, source.Path)
			bundle, err := fetcher(s).Fetch(ctx, source, flags.force)
			if err == nil && !flags.global {
				_, err = s.Workspace().Ensure(ctx)
			}
			var change install.Change
			if err == nil {
				change, err = folder.Install(ctx, bundle, name, flags.force)
			}
			if err != nil {
				return fmt.Errorf("%s was not installed: %w", args[0], err)
			}
			done := a.describeChanges(ctx, s, flags.grant, change).Skills[0]
			return a.result(done, done.Text())
		}),
	}
	cmd.Flags().StringVar(&version, "version", "", "a version on ClawHub, or a git branch, tag or commit (default: the latest)")
	cmd.Flags().StringVar(&subfolder, "path", "", "the skill's folder, in a source that holds several")
	cmd.Flags().StringVar(&name, "as", "", "the name of the folder to install into (default: the skill's)")
	flags.addGrantTo(cmd)
	return flags.addTo(cmd, "replace a skill of that name, and accept one that ClawHub calls suspicious")
}

func (a skillCommands) updateCommand() *cobra.Command {
	var flags skillsFolderFlags
	var all bool
	var version string
	cmd := &cobra.Command{
		Use:   "update {NAME | --all}",
		Short: "Renew skills from where they were installed",
		Args: func(_ *cobra.Command, args []string) error {
			if all && len(args) == 0 && version == "" || !all && len(args) == 1 {
				return nil
			}
			return errors.New("name one skill, or give --all, which takes no --version")
		},
		RunE: a.view(func(ctx context.Context, s *agent.Session, args []string) error {
			folder, err := flags.folder(s)
			if err != nil {
				return err
			}
			if all {
				changes, err := folder.UpdateAll(ctx, fetcher(s), flags.force)
				if err != nil && len(changes) == 0 {
					return err
				}
				reportErr := a.reportUpdates(ctx, s, flags.grant, changes...)
				return cmp.Or(err, reportErr)
			}
			change, err := folder.Update(ctx, fetcher(s), args[0], version, flags.force)
			if err != nil {
				return fmt.Errorf("%s was not updated: %w", args[0], err)
			}
			return a.reportUpdates(ctx, s, flags.grant, change)
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "update every installed skill that is not pinned")
	cmd.Flags().StringVar(&version, "version", "", "a version on ClawHub, or a git branch, tag or commit (default: the latest)")
	flags.addGrantTo(cmd)
	return flags.addTo(cmd, "update despite local edits, a pin, or ClawHub's calling it suspicious")
}

func (a skillCommands) reportUpdates(ctx context.Context, s *agent.Session, grant bool, changes ...install.Change) error {
	done := a.describeChanges(ctx, s, grant, changes...)
	err := a.result(done, done.Text())
	if slices.ContainsFunc(changes, func(c install.Change) bool { return c.Outcome == install.Failed }) {
		return errors.New("not every skill was updated")
	}
	return err
}

func (a skillCommands) removeCommand() *cobra.Command {
	var flags skillsFolderFlags
	return flags.addTo(&cobra.Command{
		Use:     "remove NAME",
		Aliases: []string{"uninstall"},
		Short:   "Remove an installed skill",
		Args:    cobra.ExactArgs(1),
		RunE: a.view(func(ctx context.Context, s *agent.Session, args []string) error {
			folder, err := flags.folder(s)
			if err != nil {
				return err
			}
			before, _ := s.Preview(ctx, "") // A skill that breaks the preview must still be removable.
			change, err := folder.Remove(ctx, args[0], flags.force)
			if err != nil {
				return fmt.Errorf("%s was not removed: %w", args[0], err)
			}
			done := report.SkillChange{Change: change}
			revoked, err := revokeKeysOfSkill(ctx, s, before, change.Dir)
			return errors.Join(a.result(done, done.Text()+revoked), err)
		}),
	}, "also remove a skill that was edited or written by hand, or a link")
}

// describeChanges finds out whether the changed skills are offered, and offers the owner what they name.
// The changes stand even if it cannot.
func (a skillCommands) describeChanges(ctx context.Context, s *agent.Session, grant bool, changes ...install.Change) report.SkillChanges {
	preview, err := s.Preview(ctx, "")
	if err != nil {
		a.warn(fmt.Sprintf("cannot tell which skills are offered: %v", err))
	}
	for _, change := range changes {
		if change.Warning != "" {
			a.warn(change.Name + ": " + change.Warning)
		}
	}
	done, offer := report.NewSkillChanges(report.NewSkillList(preview), changes), newGrantOffer(a.invocation, s, preview, grant)
	for i := range done.Skills {
		if err := offer.offer(ctx, &done.Skills[i]); err != nil {
			a.warn(fmt.Sprintf("%s was granted nothing: %v", done.Skills[i].Name, err))
		}
	}
	return done
}
