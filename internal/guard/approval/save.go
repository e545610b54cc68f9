package approval

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/chela-agent/chela/internal/base/atomicfile"
)

const lockTimeout = 10 * time.Second

// addToFile adds to an agent's allowlist. The file is read again under a lock,
// so that what another process added meanwhile is kept.
func addToFile(path, agent string, entries []entry) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return fmt.Errorf("locking %s: %w", path, err)
	}
	defer lock.Close()

	f, text, err := readFile(path)
	if err != nil {
		return err
	}
	listed := f.Agents[agent].Allowlist
	entries = slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return slices.Contains(listed, e) })
	edited, err := appendAt([]byte(text), []string{"agents", agent, "allowlist"}, entries)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return replace(path, edited)
}

// appendAt adds entries to the list that keys lead to. All else in doc, which
// may be empty, stays undecoded and so is kept.
func appendAt(doc json.RawMessage, keys []string, entries []entry) (_ json.RawMessage, err error) {
	if len(doc) == 0 {
		doc = json.RawMessage("null")
	}
	if len(keys) == 0 {
		var old []json.RawMessage
		if err := json.Unmarshal(doc, &old); err != nil {
			return nil, err
		}
		list := make([]any, 0, len(old)+len(entries))
		for _, e := range old {
			list = append(list, e)
		}
		for _, e := range entries {
			list = append(list, e)
		}
		return encode(list)
	}
	var object map[string]json.RawMessage
	if err := json.Unmarshal(doc, &object); err != nil {
		return nil, err
	}
	if object == nil {
		object = map[string]json.RawMessage{}
	}
	object[keys[0]], err = appendAt(object[keys[0]], keys[1:], entries)
	if err != nil {
		return nil, err
	}
	return encode(object)
}

func encode(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return out.Bytes(), err
}

// replace gives path, or the file that it links to, new content in one step and
// the mode 0600.
func replace(path string, data []byte) error {
	return atomicfile.Write(withoutLinks(path), data)
}
