package people

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/gofrs/flock"

	"github.com/chela-agent/chela/internal/base/atomicfile"
)

// A FirstOwner is an owner whom nobody named: the only id that a channel allowed
// when chela first saw the config. Its JSON form is stored.
type FirstOwner struct {
	Channel string `json:"channel"`
	// ID is empty while the entry cannot be read, as with a variable that is not set.
	ID string `json:"id"`
	// ShownIn lists the places that have told the user of this owner.
	ShownIn []Place `json:"shownIn,omitempty"`
}

func (o FirstOwner) String() string { return o.Channel + ":" + o.ID }

// A Place is where the user is told of a [FirstOwner], once.
type Place string

// The places.
const (
	InTerminal Place = "terminal"
	InDoctor   Place = "doctor"
)

// FirstOwners keeps the record of each [FirstOwner].
type FirstOwners struct {
	dir           string
	listed        func() *listed
	configIsBlank bool
	cached        atomic.Pointer[ownerRecord]
}

// ownerRecord is the content of [FirstOwners.Path]. That the file exists says
// that chela has seen the config, so no id that is added later becomes an owner.
type ownerRecord struct {
	Owners []FirstOwner `json:"owners"`

	saved bool  // the file exists
	fault error // why it cannot be read, in which case it makes nobody an owner
}

// Path is the file that records each [FirstOwner].
func (f *FirstOwners) Path() string { return filepath.Join(f.dir, "owners.json") }

// List returns those who are owners now without having been named. Until
// [FirstOwners.Settle] has made a record, they are the ones that it would record.
func (f *FirstOwners) List() ([]FirstOwner, error) {
	record := f.record()
	owners := slices.DeleteFunc(f.revised(record), func(o FirstOwner) bool {
		return o.ID == "" || !slices.Contains(f.listed().allowed[o.Channel], sender{channel: o.Channel, id: o.ID})
	})
	return owners, record.fault
}

// Settle records the first owners if chela has not seen the config before, and
// otherwise strikes out those who have lapsed. It writes only when the record changes.
func (f *FirstOwners) Settle() error {
	record := f.record()
	if record.fault != nil {
		return record.fault
	}
	sameID := func(a, b FirstOwner) bool { return a.ID == b.ID }
	if record.saved && slices.EqualFunc(record.Owners, f.revised(record), sameID) {
		return nil
	}
	return f.update(func([]FirstOwner) {})
}

func (f *FirstOwners) senders() (list []sender) {
	owners, _ := f.List() // A record that cannot be read has none.
	for _, o := range owners {
		list = append(list, sender{channel: o.Channel, id: o.ID})
	}
	return list
}

// Unshown returns the first owners of whom a place has not told the user yet.
func (f *FirstOwners) Unshown(in Place) []FirstOwner {
	owners, _ := f.List() // A record that cannot be read has none.
	return slices.DeleteFunc(owners, func(o FirstOwner) bool { return slices.Contains(o.ShownIn, in) })
}

// MarkShown records that a place has told the user of its [FirstOwners.Unshown].
func (f *FirstOwners) MarkShown(in Place) error {
	if len(f.Unshown(in)) == 0 {
		return nil
	}
	return f.update(func(owners []FirstOwner) {
		for i, o := range owners {
			if o.ID != "" && !slices.Contains(o.ShownIn, in) {
				owners[i].ShownIn = append(owners[i].ShownIn, in)
			}
		}
	})
}

// revised returns what the record should hold for the config as it is now.
func (f *FirstOwners) revised(record *ownerRecord) []FirstOwner {
	owners, p := []FirstOwner{}, f.listed()
	if record.fault != nil || len(p.owners) > 0 {
		return owners
	}
	if !record.saved {
		for _, channel := range slices.Sorted(maps.Keys(p.allowed)) {
			if only, ok := onlySender(p.allowed[channel]); ok {
				owners = append(owners, FirstOwner{Channel: channel, ID: only.id})
			}
		}
		return owners
	}
	for _, o := range record.Owners {
		allowed := p.allowed[o.Channel]
		only, ok := onlySender(allowed)
		if ok && o.ID == "" {
			o.ID = only.id
		}
		// A config that is away or blank for a moment, or an entry that this process cannot read, takes nobody off the record.
		mayBeListed := func(s sender) bool { return s.unreadable || o.ID != "" && s.id == o.ID }
		if slices.ContainsFunc(allowed, mayBeListed) || len(allowed) == 0 && f.configIsBlank {
			owners = append(owners, o)
		}
	}
	return owners
}

// onlySender returns the one person in a list, if it has just one.
func onlySender(list []sender) (only sender, ok bool) {
	if len(list) == 0 || slices.ContainsFunc(list, func(s sender) bool { return s != list[0] }) {
		return sender{}, false
	}
	return list[0], list[0].id != "" || list[0].unreadable
}

// record returns the record as this config first read it, or last wrote it.
func (f *FirstOwners) record() *ownerRecord {
	if f.cached.Load() == nil {
		f.cached.CompareAndSwap(nil, readOwnerRecord(f.Path()))
	}
	return f.cached.Load()
}

func readOwnerRecord(path string) *ownerRecord {
	record := &ownerRecord{saved: true}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return new(ownerRecord)
	}
	if err == nil {
		err = json.Unmarshal(data, record)
	}
	if err != nil {
		return &ownerRecord{fault: fmt.Errorf("%s cannot be read, so it makes nobody an owner: %w", path, err)}
	}
	return record
}

// update revises, changes and saves the record. It reads the file again under
// a lock, so that the first of several processes decides for all of them.
func (f *FirstOwners) update(change func([]FirstOwner)) error {
	if err := os.MkdirAll(f.dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(f.dir, "owners.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	old := readOwnerRecord(f.Path())
	if old.fault != nil {
		return old.fault
	}
	record := &ownerRecord{Owners: f.revised(old), saved: true}
	change(record.Owners)
	data, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return err
	}
	if err := atomicfile.Write(f.Path(), append(data, '\n')); err != nil {
		return err
	}
	f.cached.Store(record)
	return nil
}
