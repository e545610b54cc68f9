package oauth

import (
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/base/redact"
)

const (
	shortestToken = 16 // A shorter one could stand in ordinary text.
	// keptTokens bounds the past tokens that a long-lived process remembers. It is many hours' worth, by when the oldest have expired.
	keptTokens = 64
	// settleTime is more than any file system's clock takes to tick. Until then, a folder may change and keep its time.
	settleTime = 2 * time.Second
)

// A Masker hides the tokens of the sessions in a folder. They change while a process runs, so it looks at the
// folder's time for each text. It is safe for concurrent use.
type Masker struct {
	Dir string

	mu      sync.Mutex
	settled time.Time // the folder's time, if nothing can have changed since tokens was read
	tokens  []string
}

// Mask returns a text without the present tokens, any that it has seen lately, or an address at which a sign-in ended.
func (m *Masker) Mask(text string) string {
	if len(text) < shortestToken {
		return text
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	folder, err := os.Stat(m.Dir)
	if err == nil && !folder.ModTime().Equal(m.settled) {
		m.read()
		if time.Since(folder.ModTime()) > settleTime {
			m.settled = folder.ModTime()
		}
	}
	for _, token := range m.tokens {
		text = strings.ReplaceAll(text, token, redact.Mask)
	}
	return maskAddresses(text)
}

// read adds the folder's tokens. What cannot be read cannot leak either.
func (m *Masker) read() {
	files, _ := Files(m.Dir)
	present := 0
	for _, file := range files {
		s, _ := file.Load()
		for _, token := range []string{s.Secret.Value, s.Tokens.Access, s.Tokens.Refresh} {
			if len(token) >= shortestToken {
				m.tokens = append(slices.DeleteFunc(m.tokens, func(known string) bool { return known == token }), token)
				present++
			}
		}
	}
	m.tokens = m.tokens[max(len(m.tokens)-present-keptTokens, 0):]
}
