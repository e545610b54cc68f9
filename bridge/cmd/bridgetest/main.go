// Command bridgetest checks that a program keeps to the bridge protocol, whatever language it is in.
//
//	bridgetest [-settings JSON] [-state DIR] [-say PROGRAM -seen PROGRAM ...] PROGRAM [ARG...]
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/chela-agent/chela/bridge/bridgetest"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bridgetest:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	settings := flag.String("settings", "{}", "the account's settings, as a JSON object")
	state := flag.String("state", "", "a state folder that holds a sign-in (default: an empty one)")
	say := flag.String("say", "", "a program that has a person write its argument to the account, in a direct chat")
	seen := flag.String("seen", "", "a program that prints the account's messages in that chat, a line each")
	attach := flag.String("attach", "", "a program that has the person send the file that its argument names, in that chat")
	seenFile := flag.String("seen-file", "", "a program that prints the content of the account's latest file in that chat")
	sayInGroup := flag.String("say-in-group", "", "a program that has the person write its argument in a group with the account")
	flag.Parse()
	switch {
	case flag.NArg() == 0:
		return errors.New("name the bridge's program, after any flags; -help lists those")
	case !json.Valid([]byte(*settings)):
		return errors.New("-settings is not JSON")
	case (*say == "") != (*seen == ""):
		return errors.New("-say and -seen go together")
	}
	subject := bridgetest.Subject{Command: flag.Args(), Settings: json.RawMessage(*settings)}
	if *state == "" {
		subject.StateDir, err = os.MkdirTemp("", "bridgetest")
		defer os.RemoveAll(subject.StateDir)
	} else {
		subject.StateDir, err = filepath.Abs(*state)
	}
	if err != nil {
		return err
	}
	subject.Say, subject.Attach, subject.SayInGroup = running(*say), running(*attach), running(*sayInGroup)
	if *seenFile != "" {
		subject.SeenFile = func(ctx context.Context) ([]byte, error) { return exec.CommandContext(ctx, *seenFile).Output() }
	}
	if *seen != "" {
		subject.Seen = func(ctx context.Context) ([]string, error) {
			out, err := exec.CommandContext(ctx, *seen).Output()
			return strings.Split(string(out), "\n"), err
		}
	}
	return checkAll(subject)
}

// running returns a function that runs a program with one argument, or nil if none is named.
func running(program string) func(context.Context, string) error {
	if program == "" {
		return nil
	}
	return func(ctx context.Context, argument string) error {
		return exec.CommandContext(ctx, program, argument).Run()
	}
}

func checkAll(subject bridgetest.Subject) error {
	failed := 0
	for _, check := range bridgetest.Checks() {
		switch err := check.Run(context.Background(), subject); {
		case err == nil:
			fmt.Printf("ok    %s\n", check.Name)
		case errors.Is(err, bridgetest.ErrSkipped):
			fmt.Printf("-     %s (%v)\n", check.Name, err)
		default:
			fmt.Printf("FAIL  %s: %v\n", check.Name, err)
			failed++
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of the checks failed", failed)
	}
	return nil
}
