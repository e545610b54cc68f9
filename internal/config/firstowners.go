package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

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

// ownerRecord is the content of [Config.OwnersPath]. That the file exists says
// that chela has seen the config, so no id that is added later becomes an owner.
type ownerRecord struct {
	Owners []FirstOwner `json:"owners"`

	saved bool  // the file exists
	fault error // why it cannot be read, in which case it makes nobody an owner
}

// OwnersPath is the file that records each [FirstOwner].
func (c *Config) OwnersPath() string { return filepath.Join(c.StateDir, PairingDir, "owners.json") }

// FirstOwners returns those who are owners now without having been named. Until
// [Config.SettleOwners] has made a record, they are the ones that it would record.
func (c *Config) FirstOwners() ([]FirstOwner, error) {
	record := c.ownerRecord()
	owners := slices.DeleteFunc(c.revisedOwners(record), func(o FirstOwner) bool {
		return o.ID == "" || !slices.Contains(c.people().allowed[o.Channel], sender{channel: o.Channel, id: o.ID})
	})
	return owners, record.fault
}

// SettleOwners records the first owners if chela has not seen the config before, and
// otherwise strikes out those who have lapsed. It writes only when the record changes.
func (c *Config) SettleOwners() error {
	record := c.ownerRecord()
	if record.fault != nil {
		return record.fault
	}
	sameID := func(a, b FirstOwner) bool { return a.ID == b.ID }
	if record.saved && slices.EqualFunc(record.Owners, c.revisedOwners(record), sameID) {
		return nil
	}
	return c.updateOwners(func([]FirstOwner) {})
}

// UnshownOwners returns the first owners of whom a place has not told the user yet.
func (c *Config) UnshownOwners(in Place) []FirstOwner {
	owners, _ := c.FirstOwners() // a record that cannot be read has none
	return slices.DeleteFunc(owners, func(o FirstOwner) bool { return slices.Contains(o.ShownIn, in) })
}

// MarkOwnersShown records that a place has told the user of its [Config.UnshownOwners].
func (c *Config) MarkOwnersShown(in Place) error {
	if len(c.UnshownOwners(in)) == 0 {
		return nil
	}
	return c.updateOwners(func(owners []FirstOwner) {
		for i, o := range owners {
			if o.ID != "" && !slices.Contains(o.ShownIn, in) {
				owners[i].ShownIn = append(owners[i].ShownIn, in)
			}
		}
	})
}

// revisedOwners returns what the record should hold for the config as it is now.
func (c *Config) revisedOwners(record *ownerRecord) []FirstOwner {
	owners, p := []FirstOwner{}, c.people()
	if record.fault != nil || len(p.named) > 0 {
		return owners
	}
	if !record.saved {
		for channel, allowed := range sorted(p.allowed) {
			if only, ok := onlySender(allowed); ok {
				owners = append(owners, FirstOwner{Channel: channel, ID: only.id})
			}
		}
		return owners
	}
	for _, o := range record.Owners {
		allowed := p.allowed[o.Channel]
		if only, ok := onlySender(allowed); ok && o.ID == "" {
			o.ID = only.id
		}
		// A config that is away or blank for a moment, or an entry that this process cannot read, takes nobody off the record.
		mayBeListed := func(s sender) bool { return s.unreadable || o.ID != "" && s.id == o.ID }
		if slices.ContainsFunc(allowed, mayBeListed) || len(allowed) == 0 && len(c.root.children) == 0 {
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

// ownerRecord returns the record as this config first read it, or last wrote it.
func (c *Config) ownerRecord() *ownerRecord {
	if c.known.record.Load() == nil {
		c.known.record.CompareAndSwap(nil, readOwnerRecord(c.OwnersPath()))
	}
	return c.known.record.Load()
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

// updateOwners revises, changes and saves the record. It reads the file again under
// a lock, so that the first of several processes decides for all of them.
func (c *Config) updateOwners(change func([]FirstOwner)) error {
	dir := filepath.Dir(c.OwnersPath())
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, "owners.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	old := readOwnerRecord(c.OwnersPath())
	if old.fault != nil {
		return old.fault
	}
	record := &ownerRecord{Owners: c.revisedOwners(old), saved: true}
	change(record.Owners)
	data, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return err
	}
	if err := atomicfile.Write(c.OwnersPath(), append(data, '\n')); err != nil {
		return err
	}
	c.known.record.Store(record)
	return nil
}
