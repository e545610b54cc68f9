package install

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/setup/clawhub"
)

// These are the files in which a skill's folder can record its origin.
const (
	hubRecord    = ".clawhub/origin.json"
	legacyRecord = ".clawdhub/origin.json"
	sourceRecord = ".openclaw/source-origin.json"

	maxRecordBytes = 16 << 20
)

func isRecord(name string) bool {
	return slices.Contains([]string{hubRecord, legacyRecord, sourceRecord}, strings.ToLower(name))
}

// An origin is the record in an installed skill's folder, in OpenClaw's form.
type origin struct {
	Format      int    `json:"version"`
	Slug        string `json:"slug"`
	InstalledAt int64  `json:"installedAt"`

	Registry    string `json:"registry,omitempty"`
	Owner       string `json:"ownerHandle,omitempty"`
	Release     string `json:"installedVersion,omitempty"`
	Fingerprint string `json:"fingerprint,omitempty"`
	// Catalog names the skill in another catalog that ClawHub relays.
	Catalog string `json:"sourceRef,omitempty"`

	Kind Kind      `json:"source,omitempty"` // empty for ClawHub
	Spec string    `json:"spec,omitempty"`
	Git  gitOrigin `json:"git,omitzero"`

	// These two are chela's own.
	Path  string  `json:"sourceFolder,omitempty"`
	Files digests `json:"fileDigests,omitempty"`

	all object // as read
}

type gitOrigin struct {
	URL    string `json:"url"`
	Ref    string `json:"ref,omitempty"`
	Commit string `json:"commit"`
}

// readOrigin returns the zero value for a folder with no record.
func readOrigin(dir string) (o origin, err error) {
	err = readFirst(dir, []string{hubRecord, legacyRecord, sourceRecord}, &o, &o.all)
	return o, err
}

func (o origin) fromHub() bool { return o.Kind != Git && o.Kind != Local }

func (o origin) source() Source {
	if o.fromHub() {
		return Source{Kind: Hub, Location: clawhub.Ref{Owner: o.Owner, Slug: o.Slug}.String(), Path: o.Path}
	}
	return Source{Kind: o.Kind, Location: cmp.Or(o.Git.URL, o.Spec), Version: o.Git.Ref, Path: o.Path}
}

func (o origin) version() string { return cmp.Or(o.Release, fmt.Sprintf("%.12s", o.Git.Commit)) }

// record returns the file to put in the skill's folder.
func (o origin) record() file {
	name := sourceRecord
	if o.fromHub() {
		name = hubRecord
	}
	return file{name: name, data: encode(o.all.updated(o))}
}

// An object is JSON whose members are kept, known or not.
type object map[string]json.RawMessage

// updated lays a struct's members over a copy of o. It drops those that described the files of the earlier version.
func (o object) updated(members any) object {
	next := object{}
	for key, value := range o {
		if !slices.Contains([]string{"artifact", "skillFile", "fileTreeSha256", "verification"}, key) {
			next[key] = value
		}
	}
	if err := json.Unmarshal(encode(members), &next); err != nil {
		panic(err) // The caller passed something other than a struct.
	}
	return next
}

func encode(value any) []byte {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		panic(err) // The caller passed a type that JSON cannot express.
	}
	return append(data, '\n')
}

// readFirst decodes the first of the files that exists into each target.
func readFirst(dir string, names []string, targets ...any) error {
	for _, name := range names {
		path := filepath.Join(dir, name)
		text, err := textfile.ReadFile(path, maxRecordBytes)
		if errors.Is(err, fs.ErrNotExist) || err == nil && strings.TrimSpace(text.Content) == "" {
			continue
		}
		for _, target := range targets {
			if err == nil {
				err = json.Unmarshal([]byte(text.Content), target)
			}
		}
		if err != nil {
			return fmt.Errorf("%s cannot be read, so mend or delete it: %w", path, err)
		}
		return nil
	}
	return nil
}
