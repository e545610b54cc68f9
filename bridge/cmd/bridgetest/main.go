// Command bridgetest checks that a program keeps to the bridge protocol, whatever language it is in.
//
//	bridgetest [-settings JSON] [-state DIR] [-say PROGRAM -seen PROGRAM] PROGRAM [ARG...]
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
	if *say != "" {
		subject.Say = func(ctx context.Context, text string) error { return exec.CommandContext(ctx, *say, text).Run() }
		subject.Seen = func(ctx context.Context) ([]string, error) {
			out, err := exec.CommandContext(ctx, *seen).Output()
			return strings.Split(string(out), "\n"), err
		}
	}
	return checkAll(subject)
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
