package route

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/chela-agent/chela/internal/base/atomicfile"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/config/people"
)

const (
	codeAlphabet = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789" // These 32 are hard to misread.
	codeLength   = 8
	codeLifetime = time.Hour
	maxPending   = 3 // on one service
)

// A Request is a stranger's request to be paired. Its JSON form is stored.
type Request struct {
	Channel   string    `json:"channel"`
	Account   string    `json:"account"`
	ID        string    `json:"id"`
	Name      string    `json:"name,omitempty"` // as the stranger chose it
	Username  string    `json:"username,omitempty"`
	Code      string    `json:"code"`
	CreatedAt time.Time `json:"createdAt"`
}

// RequestPairing records a stranger's request, and returns what to tell them, or "" for nothing.
func RequestPairing(cfg *config.Config, in channel.Inbound, now time.Time) (reply string, err error) {
	r := Request{in.Chat.Service, in.Chat.Account, in.Sender.ID, in.Sender.Name, in.Sender.Username, newCode(), now.UTC()}
	err = withPending(cfg, now, func(pending []Request) error {
		if _, err := cfg.People.Pairings.List(); err != nil { // While that file is unreadable, the sender may well be paired already.
			return err
		}
		waiting := onService(pending, r.Channel)
		if len(waiting) >= maxPending || slices.ContainsFunc(waiting, func(p Request) bool { return p.Account == r.Account && p.ID == r.ID }) {
			return nil
		}
		if err := save(pendingPath(cfg), append(pending, r)); err != nil {
			return err
		}
		reply = fmt.Sprintf("I only talk to people I have been paired with. Your id is `%s`. "+
			"To let you in, whoever runs me can enter this within an hour:\n\n`chela pairing approve %s %s`", r.ID, r.Channel, r.Code)
		return nil
	})
	return reply, err
}

// Pending returns the requests that can still be approved, oldest first, on one service or, for "", on all.
func Pending(cfg *config.Config, service string, now time.Time) ([]Request, error) {
	data, err := os.ReadFile(pendingPath(cfg))
	if errors.Is(err, fs.ErrNotExist) {
		return []Request{}, nil
	} else if err != nil {
		return nil, err
	}
	var pending []Request
	if err := json.Unmarshal(data, &pending); err != nil {
		return nil, fmt.Errorf("%s is damaged; delete it, and those who wait can ask again: %w", pendingPath(cfg), err)
	}
	return onService(slices.DeleteFunc(pending, func(r Request) bool { return now.Sub(r.CreatedAt) >= codeLifetime }), service), nil
}

func onService(requests []Request, service string) []Request {
	return slices.DeleteFunc(append([]Request{}, requests...), func(r Request) bool { return cmp.Or(service, r.Channel) != r.Channel })
}

// Approve lets in the sender who was given a code. A code that was approved
// before can be approved again, to make its sender an owner.
func Approve(cfg *config.Config, service, code string, owner bool, now time.Time) (approved people.Paired, err error) {
	code = strings.ToUpper(strings.TrimSpace(code))
	err = withPending(cfg, now, func(pending []Request) error {
		paired, err := cfg.People.Pairings.List()
		if err != nil {
			return err
		}
		paired = slices.Clone(paired)
		if i := slices.IndexFunc(pending, func(r Request) bool { return r.Channel == service && r.Code == code }); i >= 0 {
			paired = append(paired, people.Paired{Channel: service, Account: pending[i].Account, ID: pending[i].ID, Code: code})
			pending = slices.Delete(pending, i, i+1)
		}
		i := slices.IndexFunc(paired, func(p people.Paired) bool { return p.Channel == service && p.Code == code })
		if i < 0 || code == "" {
			return fmt.Errorf("no request on %s has the code %.20q; a code lasts an hour, "+
				"and `chela pairing list` shows those that wait", service, code)
		}
		paired[i].Owner = paired[i].Owner || owner
		approved = paired[i]
		if err := save(cfg.People.Pairings.Path(), paired); err != nil {
			return err
		}
		return save(pendingPath(cfg), pending)
	})
	return approved, err
}

// Admit lets in senders who were paired elsewhere, and so have no code.
func Admit(cfg *config.Config, senders []people.Paired, now time.Time) error {
	return withPending(cfg, now, func([]Request) error {
		paired, err := cfg.People.Pairings.List()
		if err != nil {
			return err
		}
		return save(cfg.People.Pairings.Path(), slices.Concat(paired, senders))
	})
}

// withPending runs change while no other process can change the pairing files.
func withPending(cfg *config.Config, now time.Time, change func([]Request) error) error {
	dir := filepath.Dir(pendingPath(cfg))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	pending, err := Pending(cfg, "", now)
	if err != nil {
		return err
	}
	return change(pending)
}

func pendingPath(cfg *config.Config) string {
	return filepath.Join(cfg.StateDir, people.PairingDir, "pending.json")
}

// save replaces a file in one step, since readers take no lock.
func save(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(path, append(data, '\n'))
}

func newCode() string {
	code := make([]byte, codeLength)
	rand.Read(code)
	for i, b := range code {
		code[i] = codeAlphabet[int(b)%len(codeAlphabet)]
	}
	return string(code)
}
