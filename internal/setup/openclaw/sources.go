package openclaw

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/textfile"
)

const maxIndexBytes = 256 << 20

// A source is one of OpenClaw's sessions.
type source struct {
	id  string
	key string // "" if OpenClaw no longer says whose it was
	// current says that the key leads here, and not to a later session.
	current bool
	channel string // on which it last had a message
	read    records
	err     error // why it cannot be read
}

// An indexEntry is what OpenClaw knows about a key.
type indexEntry struct {
	SessionID   string `json:"sessionId"`
	SessionFile string `json:"sessionFile"`
	LastChannel string `json:"lastChannel"`
	Delivery    struct {
		Context struct {
			Channel string `json:"channel"`
		} `json:"context"`
	} `json:"delivery"`
}

func (e indexEntry) channel() string { return cmp.Or(e.Delivery.Context.Channel, e.LastChannel) }

// findSources lists an agent's sessions, the current ones last. Files that were
// left behind by a move to the database are ignored.
func (im *importer) findSources(ctx context.Context, dir string, d *database) []source {
	found, err := databaseSources(ctx, d)
	im.check(Conversation, filepath.Join(dir, agentDatabase), err)
	ids, keys := map[string]bool{}, map[string]bool{}
	for _, s := range found {
		ids[s.id], keys[s.key] = true, true
	}
	for _, s := range im.fileSources(filepath.Join(dir, "sessions")) {
		s.current = s.current && !keys[s.key]
		if !ids[s.id] {
			found = append(found, s)
		}
	}
	current := slices.DeleteFunc(slices.Clone(found), func(s source) bool { return !s.current })
	return append(slices.DeleteFunc(found, func(s source) bool { return s.current }), current...)
}

func databaseSources(ctx context.Context, d *database) (found []source, err error) {
	cold := map[string]bool{}
	var s source
	var entryJSON []byte
	const coldTable = "session_transcript_cold_archives"
	coldErr := d.each(ctx, coldTable, `SELECT session_id FROM `+coldTable, []any{&s.id}, func() error {
		cold[s.id] = true
		return nil
	})
	const query = `SELECT session_id, session_key, session_id = current_session_id, entry_json
		FROM session_windows JOIN session_nodes USING (session_key) ORDER BY session_key, session_id`
	err = d.each(ctx, "transcript_events", query, []any{&s.id, &s.key, &s.current, &entryJSON}, func() error {
		var entry indexEntry
		_ = json.Unmarshal(entryJSON, &entry) // The entry adds only the channel, which may be unknown.
		s.channel, s.read, s.err = entry.channel(), d.records(s.id), nil
		if cold[s.id] {
			s.err = skip("it is in OpenClaw's cold storage; open it there once, and import again")
		}
		found = append(found, s)
		return nil
	})
	return found, cmp.Or(coldErr, err)
}

// fileSources finds transcripts by their names, in this folder alone: the paths
// in the index are those of the machine that wrote it.
func (im *importer) fileSources(dir string) (found []source) {
	files, err := os.ReadDir(dir)
	im.check(Conversation, dir, err)
	index, err := readIndex(filepath.Join(dir, "sessions.json"))
	im.check(Conversation, filepath.Join(dir, "sessions.json"), err)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil // Without the index, each transcript would be taken for an old one.
	}
	unclaimed, ids := map[string]bool{}, map[string]bool{}
	for _, file := range files {
		unclaimed[file.Name()] = true
	}
	for _, key := range slices.Sorted(maps.Keys(index)) {
		e := index[key]
		name := e.SessionFile[strings.LastIndexAny(e.SessionFile, `/\`)+1:]
		if !unclaimed[name] {
			name = e.SessionID + ".jsonl"
		}
		s := source{id: e.SessionID, key: key, current: true, channel: e.channel(), read: fileRecords(filepath.Join(dir, name))}
		if !unclaimed[name] {
			s.err = skip("it has no transcript")
		}
		found = append(found, s)
		ids[s.id], unclaimed[name] = true, false
	}
	for _, file := range files {
		id, suffix, isTranscript := strings.Cut(file.Name(), ".jsonl")
		if !isTranscript || !unclaimed[file.Name()] || suffix == ".lock" {
			continue
		}
		s := source{id: id, read: fileRecords(filepath.Join(dir, file.Name())), err: reasonToSkip(id, suffix)}
		if ids[id] || s.err != nil { // An id is used twice after the reset of a session whose id was chosen.
			s.id = id + strings.TrimSuffix(suffix, ".zst")
		}
		found = append(found, s)
		ids[s.id] = true
	}
	return found
}

func reasonToSkip(id, suffix string) error {
	switch {
	case strings.HasPrefix(suffix, ".deleted."):
		return skip("it was deleted in OpenClaw")
	case strings.HasSuffix(id, ".trajectory"), strings.Contains(id, ".checkpoint."), suffix != "" && !strings.HasPrefix(suffix, ".reset."):
		return skip("it is a backup or a trace of another")
	}
	return nil
}

func readIndex(path string) (index map[string]indexEntry, err error) {
	file, err := textfile.ReadFile(path, maxIndexBytes)
	if err != nil || strings.TrimSpace(file.Content) == "" {
		return nil, err
	}
	if err := json.Unmarshal([]byte(file.Content), &index); err != nil {
		return nil, fmt.Errorf("it is damaged, so none of the transcripts beside it was read: %w", err)
	}
	return index, nil
}
