// Package bridge runs chat services that are programs of their own. It finds and starts such a program, speaks the protocol
// of the public package bridge to it, and presents it as a [channel.Channel].
package bridge

import (
	"cmp"
	"encoding/json"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	protocol "github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/config/schema"
)

const maxIDBytes = 255

// A Definition describes a service that a bridge serves.
type Definition struct {
	// Service needs no Open. Without IsOwnID it takes any id that the protocol allows, and without ParseTarget any target.
	Service channel.Service
	// Program is the name under which the bridge is looked for, beside chela and on PATH, unless the config has a command.
	Program string
	// Install is the one command that installs the program, when it is run in chela's source folder.
	Install string
	// Settings checks an account's settings, and returns what the bridge is to get of them, for encoding as a JSON object.
	// The account reconnects when that changes. Nil means an empty object.
	Settings func(channel.Settings) (any, error)
}

// Service returns the service whose accounts each run the definition's program.
func Service(d Definition) channel.Service {
	s := d.Service
	s.Open, s.ProgramKeys, s.Setup.Install = d.open, programKeys{}, d.installCommand
	if s.IsOwnID == nil {
		s.IsOwnID = IsID
	}
	if s.ParseTarget == nil {
		s.TargetForms = `"user:ID" or "group:ID"`
		s.ParseTarget = func(chat channel.Chat) (channel.Chat, bool) {
			chat.Kind = cmp.Or(chat.Kind, channel.Direct)
			if chat.Kind == channel.Room {
				chat.Kind = channel.Group
			}
			return chat, s.IsOwnID(chat.ID)
		}
	}
	return s
}

// customKeys are those of a bridge that chela knows only from the config.
type customKeys struct {
	Settings schema.Object `key:"bridge.settings"`
}

// Custom returns the service for a channel that the config gives a bridge's command.
func Custom(name string) channel.Service {
	return Service(Definition{
		Service: channel.Service{Name: name, Keys: customKeys{}},
		Settings: func(s channel.Settings) (any, error) {
			var keys customKeys
			err := s.Read(&keys)
			return cmp.Or(keys.Settings, "{}"), err
		},
	})
}

func (d Definition) open(s channel.Settings) (channel.Channel, error) {
	program, err := d.program(s)
	if err != nil {
		return nil, err
	}
	settings, err := d.encodeSettings(s)
	if err != nil {
		return nil, err
	}
	s.Uses(string(settings), program.command, program.args)
	// No tool can reach the folder of sign-ins, and a bridge's state has its account's keys.
	dir := folder(filepath.Join(s.Config().StateDir, config.SignInsDir, "bridges", d.Service.Name, url.QueryEscape(s.ID)))
	hello := protocol.Hello{Version: protocol.Version, Channel: d.Service.Name, Account: s.ID, Settings: settings, StateDir: dir.state()}
	launcher := launcher{program: program, hello: hello, dir: dir, cfg: s.Config(), log: s.Log}
	return &account{supervisor: newSupervisor(launcher), chunkLimit: s.ChunkLimit}, nil
}

func (d Definition) encodeSettings(s channel.Settings) (json.RawMessage, error) {
	if d.Settings == nil {
		return json.RawMessage("{}"), nil
	}
	settings, err := d.Settings(s)
	if err != nil {
		return nil, err
	}
	return json.Marshal(settings)
}

// IsID reports whether text is an id that the protocol allows. It is ASCII because ids are compared in any letter case, and
// under that rule some other letters equal ASCII ones. A keyword between colons would change how a session key is read.
func IsID(text string) bool {
	isForeign := func(r rune) bool { return r <= ' ' || r > '~' }
	return text != "" && text != "*" && len(text) <= maxIDBytes &&
		!strings.ContainsFunc(text, isForeign) && !slices.ContainsFunc(strings.Split(text, ":"), channel.IsKeyword)
}
