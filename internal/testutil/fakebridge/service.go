// Package fakebridge is a bridge for tests, whose chat service is a folder. It misbehaves when it is told to.
package fakebridge

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/base/atomicfile"
)

// A Service is the folder that stands for a chat service. It outlives the bridge's processes.
type Service string

// Settings are those of the fake bridge's account.
type Settings struct {
	Folder    Service `json:"folder"`
	Personal  bool    `json:"personal,omitempty"`  // The account is a person's own.
	NoPairing bool    `json:"noPairing,omitempty"` // The bridge does not allow pairing codes.
	Edits     bool    `json:"edits,omitempty"`     // It can edit and delete.
	MaxText   int     `json:"maxText,omitempty"`
	// Code, if set, must be typed in a sign-in before the account works.
	Code string `json:"code,omitempty"`
	// Token is repeated on standard error by the fault [Crash].
	Token string `json:"token,omitempty"`
}

// Self is the id of the account.
const Self = "@Bot:example.org"

// A Fault is a way to misbehave once.
type Fault string

// The faults. Those up to Hang strike while the bridge listens.
const (
	Crash      Fault = "crash"       // It exits.
	Garbage    Fault = "garbage"     // It writes a line that is no JSON.
	LongLine   Fault = "long-line"   // It writes a line that is too long.
	Chatter    Fault = "chatter"     // It writes many lines to standard error.
	Offline    Fault = "offline"     // It reports that it has lost its connection.
	SignOut    Fault = "sign-out"    // Its sign-in is revoked.
	Ban        Fault = "ban"         // Listen fails for good.
	Hang       Fault = "hang"        // It no longer reads, and does not exit.
	Mute       Fault = "mute"        // It never answers hello.
	Linger     Fault = "linger"      // It does not exit when its input ends.
	DieOnAck   Fault = "die-on-ack"  // It exits when chela has stored a message, before it has told the service.
	DieOnSend  Fault = "die-on-send" // It exits when the service has taken a message, before it has told chela.
	StallFetch Fault = "stall-fetch" // A fetch sends nothing until it is cancelled.
	Throttle   Fault = "throttle"    // A send is refused for seven seconds.
	Reject     Fault = "reject"      // A send is refused for good.
)

// An Event is something that the bridge did on the service.
type Event struct {
	Kind string      `json:"kind"` // start, close, or the method
	Chat bridge.Chat `json:"chat,omitzero"`
	ID   string      `json:"id,omitempty"`
	Text string      `json:"text,omitempty"` // For a file, it is the name, the type and the content. For start, it is the environment.
	File []byte      `json:"file,omitempty"` // the exact content of a file
}

func (s Service) path(names ...string) string {
	return filepath.Join(string(s), filepath.Join(names...))
}

func (s Service) put(dir, name string, content []byte) error {
	if err := os.MkdirAll(s.path(dir), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(s.path(dir, name), content)
}

// Say has the service hold a message until the bridge acknowledges it. One without an id gets a new one.
func (s Service) Say(m bridge.Message) error {
	name := fmt.Sprintf("%020d", time.Now().UnixNano())
	if m.ID == "" {
		m.ID = "$Event" + name
	}
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return s.put("waiting", name+".json", data)
}

// Waiting returns the files of the messages that have not been acknowledged, oldest first.
func (s Service) Waiting() []string {
	paths, _ := filepath.Glob(s.path("waiting", "[0-9]*.json")) // The pattern is sound.
	return paths
}

// Hold stores the content of the attachment that has a ref.
func (s Service) Hold(ref string, content []byte) error { return s.put("files", ref, content) }

// Inject has a fault strike at its next chance.
func (s Service) Inject(f Fault) error { return s.put("faults", string(f), nil) }

func (s Service) strikes(f Fault) bool { return os.Remove(s.path("faults", string(f))) == nil }

func (s Service) record(e Event) error {
	log, err := os.OpenFile(s.path("events"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(log).Encode(e), log.Close())
}

// Events returns those of some kinds, in order.
func (s Service) Events(kinds ...string) (events []Event, err error) {
	data, err := os.ReadFile(s.path("events"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for line := range bytes.Lines(data) {
		var e Event
		if json.Unmarshal(line, &e) == nil && slices.Contains(kinds, e.Kind) { // The last line may be half written.
			events = append(events, e)
		}
	}
	return events, err
}

// Shown returns the account's messages as their readers now see them.
func (s Service) Shown() (shown []Event, err error) {
	events, err := s.Events(bridge.MethodSend, bridge.MethodEdit, bridge.MethodDelete)
	for _, e := range events {
		i := slices.IndexFunc(shown, func(m Event) bool { return m.ID == e.ID })
		switch {
		case e.Kind == bridge.MethodSend:
			shown = append(shown, e)
		case i < 0:
		case e.Kind == bridge.MethodEdit:
			shown[i].Text = e.Text
		default:
			shown = slices.Delete(shown, i, i+1)
		}
	}
	return shown, err
}
