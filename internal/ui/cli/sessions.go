package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/ui/report"
	"github.com/chela-agent/chela/internal/ui/terminal"
	"github.com/chela-agent/chela/window"
)

// sessionCommands are `chela sessions`.
type sessionCommands struct{ *invocation }

func (a sessionCommands) command() *cobra.Command {
	list := &cobra.Command{
		Use:   "list",
		Short: "List the conversations, latest first",
		Args:  cobra.NoArgs,
		RunE: a.view(func(ctx context.Context, s *agent.Session, _ []string) error {
			sessions, err := a.sessions(ctx, s)
			if err != nil {
				return err
			}
			r := report.Sessions{Sessions: sessions}
			return a.result(r, r.Text())
		}),
	}
	export := &cobra.Command{
		Use:   "export [KEY|ID]",
		Short: "Print a whole conversation as Markdown, or with its images as JSON",
		Args:  cobra.MaximumNArgs(1),
		RunE: a.view(func(ctx context.Context, s *agent.Session, args []string) error {
			return a.printTranscript(ctx, s, args, 0)
		}),
	}
	cmd := group("sessions", "Look at, export and delete conversations",
		list, a.showCommand(), export, a.deleteCommand(), a.pruneCommand())
	cmd.RunE = list.RunE // Without a subcommand it lists, as OpenClaw does.
	return cmd
}

func (a sessionCommands) showCommand() *cobra.Command {
	var limit int64
	cmd := &cobra.Command{
		Use:   "show [KEY|ID]",
		Short: "Show the end of a conversation (default: main)",
		Args: cobra.MatchAll(cobra.MaximumNArgs(1), func(*cobra.Command, []string) error {
			if limit < 1 {
				return errors.New("--limit must be at least 1")
			}
			return nil
		}),
		RunE: a.view(func(ctx context.Context, s *agent.Session, args []string) error {
			return a.printTranscript(ctx, s, args, limit)
		}),
	}
	cmd.Flags().Int64Var(&limit, "limit", 20, "how many messages")
	return cmd
}

func (a sessionCommands) deleteCommand() *cobra.Command {
	var all bool
	var wait time.Duration
	cmd := &cobra.Command{
		Use:   "delete KEY|ID",
		Short: "Erase a conversation for good, with its sub-agents' and its audit record",
		Args:  cobra.ExactArgs(1),
		RunE: a.view(func(ctx context.Context, s *agent.Session, args []string) error {
			sessions, err := a.findSessions(ctx, s, args[0])
			if err != nil {
				return err
			}
			listing := report.Sessions{Sessions: sessions}.Text()
			if len(sessions) > 1 && !all {
				return fmt.Errorf("%.80q names %d sessions; give a session id, or --all:\n%s", args[0], len(sessions), strings.TrimSpace(listing))
			}
			if err := gateway.Erase(ctx, s.Runtime, sessions, wait); err != nil {
				return err
			}
			return a.result(struct {
				Deleted []store.Session `json:"deleted"`
			}{sessions}, "Deleted:\n"+listing)
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "delete every session that the key has")
	cmd.Flags().DurationVar(&wait, "wait", 30*time.Second, "how long to wait for a running turn")
	return cmd
}

// sessions returns the stored sessions of the agent that --agent names, or else all.
func (a sessionCommands) sessions(ctx context.Context, s *agent.Session) ([]store.Session, error) {
	all, err := s.Runtime.Store.Sessions().All(ctx)
	sessions := []store.Session{}
	for _, session := range all {
		if a.address.Agent == "" || strings.HasPrefix(session.Key, policy.KeyPrefix(s.Agent.ID)) {
			session.Updated = session.Updated.In(s.Agent.Zone)
			sessions = append(sessions, session)
		}
	}
	return sessions, err
}

// findSessions returns the sessions with a key or, failing that, with a session id. The one that a key means comes first.
func (a sessionCommands) findSessions(ctx context.Context, s *agent.Session, name string) ([]store.Session, error) {
	all, err := a.sessions(ctx, s)
	if err != nil {
		return nil, err
	}
	key, _ := policy.ParseKey(name, s.Agent.ID) // The name may be a session id, which is no key.
	where := func(matches func(store.Session) bool) []store.Session {
		return slices.DeleteFunc(slices.Clone(all), func(one store.Session) bool { return !matches(one) })
	}
	found := slices.Concat(
		where(func(one store.Session) bool { return one.Key == key.String() && !one.Named }),
		where(func(one store.Session) bool { return one.Key == key.String() && one.Named }),
	)
	if len(found) == 0 {
		found = where(func(one store.Session) bool {
			key, _ := policy.ParseKey(one.Key, "") // A stored key is well formed.
			return one.SessionID == name || key.Names(name) && key.Peer == one.SessionID
		})
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("no conversation has the key or id %.80q; `chela sessions list` shows those there are", name)
	}
	return found, nil
}

// printTranscript prints a session's last messages in brief or, with no limit, all
// of them whole. It holds one message in memory at a time.
func (a sessionCommands) printTranscript(ctx context.Context, s *agent.Session, args []string, limit int64) error {
	found, err := a.findSessions(ctx, s, append(args, "main")[0])
	if err != nil {
		return err
	}
	session, skip := found[0], int64(0)
	if limit > 0 {
		skip = max(0, session.Messages-limit)
	}
	out := bufio.NewWriter(a.out) // It keeps the first error, for Flush to return.
	var format transcriptFormat = markdownTranscript{brief: limit > 0}
	if a.json {
		format = jsonTranscript{}
	}
	_, _ = out.WriteString(format.open(session))
	first := true
	err = s.Runtime.Store.Sessions().Transcript(ctx, session, skip, func(e window.Entry) error {
		_, err := out.WriteString(format.message(report.NewMessage(e, s.Agent.Zone), first))
		first = false
		return err
	})
	if err != nil {
		return err
	}
	_, _ = out.WriteString(format.close())
	return out.Flush()
}

type transcriptFormat interface {
	open(store.Session) string
	message(m report.Message, first bool) string
	close() string
}

type markdownTranscript struct{ brief bool }

func (markdownTranscript) open(s store.Session) string { return report.TranscriptTitle(s) }
func (markdownTranscript) close() string               { return "" }

func (f markdownTranscript) message(m report.Message, first bool) string {
	text := terminal.Printable(m.Markdown(f.brief))
	if m.Seq == 1 && !first {
		return "\n# A new conversation\n" + text
	}
	return text
}

// A jsonTranscript is one document, with a line for each message.
type jsonTranscript struct{}

func (jsonTranscript) open(s store.Session) string {
	return `{"session":` + oneLine(s) + `,"messages":[`
}
func (jsonTranscript) close() string { return "\n]}\n" }

func (jsonTranscript) message(m report.Message, first bool) string {
	if first {
		return "\n" + oneLine(m)
	}
	return ",\n" + oneLine(m)
}

func oneLine[T store.Session | report.Message](value T) string {
	data, _ := json.Marshal(value) // Both types have a JSON form.
	return string(data)
}
