package driver

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/tool/browser/cdp"
)

// Logs are the latest things that a page has done behind the scenes.
type Logs struct{ Console, Errors, Requests Log }

type consoleEvent struct {
	Level string   `json:"type"`
	Args  []remote `json:"args"`
}

func (l *Logs) consoleCalled(_ cdp.Session, e consoleEvent) {
	const maxArgs = 10
	words := []string{e.Level + ":"}
	for _, arg := range e.Args[:min(len(e.Args), maxArgs)] {
		words = append(words, arg.String())
	}
	l.Console.add(strings.Join(words, " "))
}

func (l *Logs) exceptionThrown(_ cdp.Session, thrown evaluation) {
	l.Errors.add(thrown.Exception.String())
}

// A Log keeps its latest entries, and the start of each.
type Log struct {
	mu      sync.Mutex
	entries []string
}

func (l *Log) add(entry string) {
	const maxEntries, maxChars = 200, 500
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = append(l.entries[max(0, len(l.entries)+1-maxEntries):], fmt.Sprintf("%.*s", maxChars, entry))
}

// Read returns the entries, the oldest first. With drain, it also empties the log.
func (l *Log) Read(drain bool) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	entries := slices.Clone(l.entries)
	if drain {
		l.entries = nil
	}
	return entries
}
