package config

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/chela-agent/chela/internal/config/source"
)

// PairingDir is the folder, in the state folder, of pairing requests and their outcome.
const PairingDir = "pairing"

// A Paired is a sender whom chela paired with. Its JSON form is stored.
type Paired struct {
	Channel string `json:"channel" key:"channel"`
	Account string `json:"account" key:"account"`
	ID      string `json:"id" key:"id,scalar"`
	Code    string `json:"code" key:"code"`
	Owner   bool   `json:"owner" key:"owner"`
}

// knownSenders spares each message the reading of files.
type knownSenders struct {
	once   sync.Once
	people people
	paired atomic.Pointer[pairedFile]
	record atomic.Pointer[ownerRecord]
}

type pairedFile struct {
	info    fs.FileInfo
	senders []Paired
}

// account is one bot on a channel, in lower case.
type account struct {
	channel, id string
}

// PairedPath is the file that lists each [Paired].
func (c *Config) PairedPath() string { return filepath.Join(c.StateDir, PairingDir, "paired.json") }

// Paired returns those whom chela has paired with by now, in any process. The
// caller must not change the list.
func (c *Config) Paired() ([]Paired, error) {
	info, err := os.Stat(c.PairedPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if last := c.known.paired.Load(); last != nil && os.SameFile(last.info, info) && last.info.Size() == info.Size() && last.info.ModTime().Equal(info.ModTime()) {
		return last.senders, nil
	}
	root, err := readTree(c.PairedPath())
	if err != nil {
		return nil, err
	}
	file := &pairedFile{info: info}
	if err := c.decode(root, &file.senders); err != nil {
		return nil, err
	}
	c.known.paired.Store(file)
	return file.senders, nil
}

// IsPaired reports whether chela or OpenClaw paired an account with a sender.
func (c *Config) IsPaired(channel, accountID, id string) bool {
	paired, _ := c.Paired() // a file that cannot be read lets nobody in
	inherited := c.people().inherited[account{channel, strings.ToLower(accountID)}]
	return slices.ContainsFunc(inherited, func(s sender) bool { return s.is(channel, id) }) ||
		slices.ContainsFunc(paired, func(p Paired) bool { return p.Channel == channel && p.Account == accountID && p.ID == id })
}

// readInherited reads OpenClaw's credentials/<channel>[-<account>]-allowFrom.json.
// A file that cannot be read makes nobody an owner.
func (c *Config) readInherited(home string) map[account][]sender {
	paired := map[account][]sender{}
	dir := filepath.Join(home, "credentials")
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		name, found := strings.CutSuffix(file.Name(), "-allowFrom.json")
		if !found {
			continue
		}
		at := accountNamed(c.Source.Host.ChannelSpecs(), name)
		var settings channelSettings
		listed := []sender{{channel: at.channel, unreadable: true}}
		if root, err := readTree(filepath.Join(dir, file.Name())); err == nil && c.decode(root, &settings) == nil {
			listed = senders(c.Source.Host.ChannelSpecs(), settings.AllowFrom, at.channel)
		}
		paired[at] = append(paired[at], listed...)
	}
	return paired
}

// accountNamed reads the name of a pairing file. It finds an account in it only after
// a service that chela has, since the name of another service may have a hyphen in it.
func accountNamed(channels source.ChannelSpecs, name string) account {
	for _, spec := range channels {
		if id, found := strings.CutPrefix(name, spec.Name+"-"); found {
			return account{spec.Name, cmp.Or(id, "default")}
		}
	}
	return account{strings.TrimSuffix(name, "-default"), "default"}
}
