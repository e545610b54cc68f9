package people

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

	"github.com/chela-agent/chela/internal/config/schema"
	"github.com/chela-agent/chela/internal/config/source"
	"github.com/chela-agent/chela/internal/config/tree"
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

// Pairings reads the files that list whom chela and OpenClaw paired with.
type Pairings struct {
	source *source.Source
	// inherited returns those whom OpenClaw paired with, as its files were when first asked for.
	inherited func() map[account][]sender
	// cached spares each message the parsing of chela's file.
	cached atomic.Pointer[pairedFile]
}

type pairedFile struct {
	info    fs.FileInfo
	senders []Paired
}

func (f *pairedFile) isCurrent(info fs.FileInfo) bool {
	return os.SameFile(f.info, info) && f.info.Size() == info.Size() && f.info.ModTime().Equal(info.ModTime())
}

// An account is one bot on a channel, in lower case.
type account struct {
	channel, id string
}

func newPairings(src *source.Source) *Pairings {
	p := &Pairings{source: src}
	p.inherited = sync.OnceValue(func() map[account][]sender { return p.readOpenClaw(src.Home) })
	return p
}

// Path is the file that lists each [Paired].
func (p *Pairings) Path() string { return filepath.Join(p.source.StateDir, PairingDir, "paired.json") }

// List returns those whom chela has paired with by now, in any process. The caller must not change the list.
func (p *Pairings) List() ([]Paired, error) {
	info, err := os.Stat(p.Path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	last := p.cached.Load()
	if last != nil && last.isCurrent(info) {
		return last.senders, nil
	}
	file := &pairedFile{info: info}
	if err := p.decodeFile(p.Path(), &file.senders); err != nil {
		return nil, err
	}
	p.cached.Store(file)
	return file.senders, nil
}

// Has reports whether chela or OpenClaw paired an account with a sender.
func (p *Pairings) Has(channel, accountID, id string) bool {
	paired, _ := p.List() // A file that cannot be read lets nobody in.
	return contains(p.inherited()[account{channel, strings.ToLower(accountID)}], channel, id) ||
		slices.ContainsFunc(paired, func(p Paired) bool { return p.Channel == channel && p.Account == accountID && p.ID == id })
}

// ListOpenClaw returns the senders in the pairing files of an OpenClaw state folder,
// in no order. One without an ID stands for a file that cannot be read.
func (p *Pairings) ListOpenClaw(dir string) (paired []Paired) {
	for at, senders := range p.readOpenClaw(dir) {
		for _, s := range slices.Compact(senders) {
			paired = append(paired, Paired{Channel: at.channel, Account: at.id, ID: s.id})
		}
	}
	return paired
}

// readOpenClaw reads OpenClaw's credentials/<channel>[-<account>]-allowFrom.json.
// A file that cannot be read makes nobody an owner.
func (p *Pairings) readOpenClaw(home string) map[account][]sender {
	paired, channels := map[account][]sender{}, p.source.Host.ChannelSpecs()
	dir := filepath.Join(home, "credentials")
	files, _ := os.ReadDir(dir) // Most homes have no such folder.
	for _, file := range files {
		name, found := strings.CutSuffix(file.Name(), "-allowFrom.json")
		if !found {
			continue
		}
		at := accountNamed(channels, name)
		var content struct {
			AllowFrom []schema.Text `key:"allowFrom,scalar"`
		}
		senders := []sender{{channel: at.channel, unreadable: true}}
		if err := p.decodeFile(filepath.Join(dir, file.Name()), &content); err == nil {
			senders = parseSenders(channels, content.AllowFrom, at.channel)
		}
		paired[at] = append(paired[at], senders...)
	}
	return paired
}

func (p *Pairings) decodeFile(path string, into any) error {
	root, err := tree.ReadFile(path)
	if err != nil {
		return err
	}
	return p.source.Decoder.Decode(root, into)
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
