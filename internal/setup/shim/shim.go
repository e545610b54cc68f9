// Package shim answers the openclaw command inside a run's commands, for skills and scripts that were written for OpenClaw.
//
// Each command line becomes a call of one of the run's own tools. So it has the run's policy, audience and approvals, and
// can do nothing that the model could not.
package shim

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/base/panics"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/tool"
)

// answered lists the commands, for a reader who has tried another.
const answered = "agent, config get, cron, memory search, message send, message react, sessions, status and system event"

// A Shim has what the commands report beyond a run's tools.
type Shim struct {
	Version string
	// Gateway reports whether one runs, and the chat services that it is on.
	Gateway func() (services []string, running bool)
}

// For returns what answers the commands of a run.
func (s Shim) For(run *tool.Run) execenv.OpenClaw {
	return func(ctx context.Context, call execenv.OpenClawCall) execenv.OpenClawReply {
		in := &invocation{Shim: s, run: run, tools: &toolCaller{run: run}, dir: call.Dir, services: channel.ServicesOf(run.Config)}
		err := run.State.Loan.Borrow(ctx, func(ctx context.Context) error {
			run.Env.Exposure.ActOn(tool.SourceOfHost(call.Host))
			return panics.Catch(func() error { return in.execute(ctx, call.Args) })
		})
		return in.reply(err)
	}
}

// An invocation is one command line.
type invocation struct {
	Shim
	run      *tool.Run
	tools    *toolCaller
	dir      string
	services channel.Services
	json     bool

	out, notes bytes.Buffer
}

// Answers reports whether there is an equivalent for any of OpenClaw's commands that start with a word.
func Answers(word string) bool {
	cmd, _, err := new(invocation).root().Find([]string{word})
	return err == nil && cmd.HasParent()
}

func (in *invocation) root() *cobra.Command {
	return group("openclaw", "chela's equivalents of OpenClaw's commands, with the rights of this run",
		agentCommand(in), configCommand(in), cronCommand(in), memoryCommand(in), messageCommand(in), sessionsCommand(in),
		statusCommand(in), group("system", "Wake the assistant", eventCommand(in, "event")),
		group("gateway", "Look at the gateway", statusCommand(in), eventCommand(in, "wake")))
}

func (in *invocation) execute(ctx context.Context, args []string) error {
	root := in.root()
	root.Version = "(chela " + in.Version + ")"
	root.SilenceErrors, root.SilenceUsage, root.CompletionOptions.DisableDefaultCmd = true, true, true
	root.PersistentFlags().BoolVar(&in.json, "json", false, "print the result as JSON")
	root.PersistentFlags().Bool("no-color", false, "there is none anyway")
	root.PersistentFlags().String("timeout", "", "there is no connection to wait for")
	root.Flags().BoolP("version", "V", false, "print chela's version")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; this is chela, and `%s --help` lists the flags that it has equivalents for", err, cmd.CommandPath())
	})
	root.SetOut(&in.out)
	root.SetErr(io.Discard)
	masked := make([]string, len(args))
	for i, arg := range args { // A command may hold a key that the model does not, which must not reach a chat or a job.
		masked[i] = in.run.Mask(arg)
	}
	root.SetArgs(masked)
	return root.ExecuteContext(ctx)
}

// group returns a command that only holds others, and says of any other word that it has no equivalent.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Args: cobra.ArbitraryArgs, FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("a command is missing; this is chela, which answers " + answered)
			}
			return fmt.Errorf("`%s %.40s` has no equivalent here, so nothing was done. This is chela, which answers %s. "+
				"`chela help` lists its own commands", cmd.CommandPath(), args[0], answered)
		},
	}
	cmd.AddCommand(commands...)
	return cmd
}

func (in *invocation) reply(err error) execenv.OpenClawReply {
	reply := execenv.OpenClawReply{Outside: in.tools.outside}
	if err != nil {
		reply.Code = 1
		in.note("%v", err)
		if in.json {
			in.printFailure(err)
		}
	}
	reply.Output, reply.Errors = in.run.Mask(in.out.String()), in.run.Mask(in.notes.String())
	return reply
}

// printFailure prints the object by which OpenClaw's commands report an error under --json.
func (in *invocation) printFailure(err error) {
	var failure struct {
		OK    bool `json:"ok"`
		Error struct {
			Type    string `json:"type"`
			Message string `json:"message"`
		} `json:"error"`
	}
	failure.Error.Type, failure.Error.Message = "cli_error", err.Error()
	_ = in.printJSON(failure) // It has only strings, and goes to a buffer.
}

func (in *invocation) note(format string, args ...any) {
	fmt.Fprintf(&in.notes, "openclaw: "+format+"\n", args...)
}

// print prints a value or its text, as --json says.
func (in *invocation) print(value any, text string) error {
	if in.json {
		return in.printJSON(value)
	}
	in.out.WriteString(strings.TrimRight(text, "\n") + "\n")
	return nil
}

func (in *invocation) printJSON(value any) error {
	encoder := json.NewEncoder(&in.out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// path returns a path as the file tools take it, given one that may be relative to the command's folder.
func (in *invocation) path(given string) string {
	if given == "" || filepath.IsAbs(given) || strings.HasPrefix(given, "~") || strings.Contains(given, "://") {
		return given
	}
	return filepath.Join(in.dir, given)
}

// done is the JSON form of an outcome that has only a text.
type done struct {
	OK     bool   `json:"ok"`
	Result string `json:"result"`
}

// relay calls a tool, and prints its text.
func (in *invocation) relay(ctx context.Context, name string, arguments any) error {
	result, err := in.tools.call(ctx, name, arguments)
	if err != nil {
		return err
	}
	return in.print(done{true, result.Text}, result.Text)
}
