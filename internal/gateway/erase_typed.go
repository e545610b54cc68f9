package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/chela-agent/chela/internal/base/atomicfile"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// HistoryName is the file, in the state folder, of what was typed in the terminal's chat.
const HistoryName = "chat-history.jsonl"

// eraseTyped takes the sessions' messages out of the chat's history file, which does not say where each went.
func eraseTyped(ctx context.Context, st *store.Store, sessions []store.Session, path string) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	lines, linesOf := slices.Collect(bytes.Lines(data)), map[string][]int{}
	for i, line := range lines {
		for _, text := range messagesTyped(line) {
			linesOf[text] = append(linesOf[text], i)
		}
	}
	for _, session := range sessions {
		err = errors.Join(err, st.Sessions().Transcript(ctx, session, 0, func(e window.Entry) error {
			if text := strings.TrimSpace(tool.Typed(e.Text)); e.Role == llm.User {
				for _, i := range linesOf[text] {
					lines[i] = nil
				}
				delete(linesOf, text)
			}
			return nil
		}))
	}
	if err != nil {
		return err
	}
	return atomicfile.Write(path, bytes.Join(lines, nil))
}

// messagesTyped returns the messages that a line of the history may have become: itself, or what follows its directives.
func messagesTyped(line []byte) []string {
	var typed struct {
		Block string `json:"block"`
	}
	_ = json.Unmarshal(line, &typed) // The editor skips such a line too.
	texts := []string{strings.TrimSpace(typed.Block)}
	const mostWords = 10 // That is four directives and /skill, each with its value.
	rest := texts[0]
	for strings.HasPrefix(texts[0], "/") && len(texts) <= mostWords {
		end := strings.IndexFunc(rest, unicode.IsSpace)
		if end < 0 {
			break
		}
		rest = strings.TrimSpace(rest[end:])
		texts = append(texts, rest)
	}
	return texts
}
