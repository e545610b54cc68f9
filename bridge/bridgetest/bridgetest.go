// Package bridgetest checks that a bridge keeps to the protocol. A Go test calls [Run]. For a bridge in another
// language, the command github.com/chela-agent/chela/bridge/cmd/bridgetest makes the same checks.
package bridgetest

import (
	"cmp"
	"context"
	"errors"
	"testing"
	"time"

	"github.com/chela-agent/chela/bridge"
)

// A Subject is the bridge to check. The checks never begin a sign-in.
type Subject struct {
	// Command is the program and its arguments, and Env is added to its environment.
	Command, Env []string
	// Open, in place of Command, runs the bridge in this process.
	Open bridge.Open
	// Settings is encoded as [bridge.Hello.Settings]. Nil means an empty object.
	Settings any
	// StateDir is shared by all the checks. It may hold a sign-in.
	StateDir string

	// Say has a person write a text to the account in a direct chat, and Seen returns the texts of the account's messages
	// in that chat. With both, the checks that need a signed-in account are made too.
	Say  func(ctx context.Context, text string) error
	Seen func(ctx context.Context) ([]string, error)

	// These are optional, and each allows one more check. Attach has that person send the file at a path in the direct chat,
	// and SeenFile returns the content of the account's latest file there, or nothing. SayInGroup has the person write a text
	// in a group that has the account and a third member.
	Attach     func(ctx context.Context, path string) error
	SeenFile   func(ctx context.Context) ([]byte, error)
	SayInGroup func(ctx context.Context, text string) error

	// Timeout bounds each check. Zero means a minute.
	Timeout time.Duration
}

// ErrSkipped is wrapped by the outcome of a check that does not apply to a subject.
var ErrSkipped = errors.New("skipped")

// A Check is one rule of the protocol.
type Check struct {
	Name string
	run  func(*trial) error
	live bool // It needs Say and Seen.
}

// Run returns nil if the subject keeps the rule. The subject must have a StateDir.
func (c Check) Run(ctx context.Context, s Subject) error {
	if c.live && (s.Say == nil || s.Seen == nil) {
		return skip("it needs a way to write to the account, and to read what that sent")
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(s.Timeout, time.Minute))
	defer cancel()
	t := &trial{Subject: s, ctx: ctx}
	err := c.run(t)
	return errors.Join(err, t.finish())
}

// Run makes each of the [Checks] as a subtest. If the subject has no StateDir, it gets an empty one.
func Run(t *testing.T, s Subject) {
	t.Helper()
	if s.StateDir == "" {
		s.StateDir = t.TempDir()
	}
	for _, check := range Checks() {
		t.Run(check.Name, func(t *testing.T) {
			err := check.Run(t.Context(), s)
			if errors.Is(err, ErrSkipped) {
				t.Skip(err)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
}

// Checks returns the rules, the most basic first.
func Checks() []Check {
	return []Check{
		{Name: "answers hello", run: answersHello},
		{Name: "claims no other version", run: claimsNoOtherVersion},
		{Name: "outlives requests that it cannot use", run: outlivesBadRequests},
		{Name: "says how its account stands", run: saysHowItsAccountStands},
		{Name: "answers ping while it listens", run: answersPingWhileListening},
		{Name: "exits when its input ends", run: exitsWhenInputEnds},
		{Name: "delivers messages in order", run: deliversInOrder, live: true},
		{Name: "delivers a refused message again", run: deliversRefusedAgain, live: true},
		{Name: "delivers an unacknowledged message after a restart", run: deliversAfterRestart, live: true},
		{Name: "does not deliver its own messages", run: keepsOwnMessagesBack, live: true},
		{Name: "sends once for each key without listening", run: sendsOncePerKey, live: true},
		{Name: "repeats edits and deletions", run: repeatsEditsAndDeletions, live: true},
		{Name: "types and reacts", run: typesAndReacts, live: true},
		{Name: "fetches an attachment in a later process", run: fetchesAfterRestart, live: true},
		{Name: "sends a file whole", run: sendsFileWhole, live: true},
		{Name: "keeps a group apart from the direct chat", run: keepsGroupApart, live: true},
	}
}
