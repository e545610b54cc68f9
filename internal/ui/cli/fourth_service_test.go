package cli_test

// This file is a whole chat service, "pigeon", of which no other code knows. The program chela-pigeon
// is chela with that service added to its list, and fourth-service.txtar shows what the service then gets.
//
// An account is a folder, in which each file is a message to receive. What the account sends goes to the log.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/app"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/builtin"
	"github.com/chela-agent/chela/internal/config"
)

func init() {
	programs["chela-pigeon"] = func() { os.Exit(app.MainWith(append(builtin.Services(), pigeonService()))) }
}

func pigeonService() channel.Service {
	return channel.Service{
		Name:        "pigeon",
		Aliases:     []string{"coo"},
		Keys:        pigeonKeys{},
		Open:        openPigeon,
		TargetForms: `"bird1" or "flock1"`,
		ParseTarget: func(chat channel.Chat) (channel.Chat, bool) {
			chat.Kind = pigeonKind(chat.ID)
			return chat, channel.IsID(chat.ID) && chat.Kind != ""
		},
	}
}

type pigeonKeys struct {
	Folder string `key:"folder"`
	// Whistle is a secret whose name does not say so.
	Whistle config.Text `key:"whistle,secret"`
}

func pigeonKind(id string) channel.Kind {
	switch {
	case strings.HasPrefix(id, "bird"):
		return channel.Direct
	case strings.HasPrefix(id, "flock"):
		return channel.Group
	}
	return ""
}

type pigeon struct {
	account, folder string
	log             *slog.Logger
}

func openPigeon(s channel.Settings) (channel.Channel, error) {
	var keys pigeonKeys
	if err := s.Read(&keys); err != nil {
		return nil, err
	}
	if _, err := s.Secret("whistle", keys.Whistle, config.Text{}, "PIGEON_TOKEN"); err != nil {
		return nil, err
	}
	s.Uses(keys.Folder)
	return pigeon{account: s.ID, folder: keys.Folder, log: s.Log}, nil
}

func (p pigeon) Listen(ctx context.Context, report func(error), receive func(context.Context, channel.Inbound) error) error {
	report(nil)
	tick := time.Tick(10 * time.Millisecond)
	for {
		if err := p.receiveWaiting(ctx, receive); err != nil {
			return &channel.Error{Message: err.Error(), Permanent: true}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
	}
}

// receiveWaiting passes on each file in the folder, and removes it once it is stored.
func (p pigeon) receiveWaiting(ctx context.Context, receive func(context.Context, channel.Inbound) error) error {
	files, err := os.ReadDir(p.folder)
	if err != nil {
		return err
	}
	for _, file := range files {
		path := filepath.Join(p.folder, file.Name())
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		var m struct{ Chat, From, Text string }
		if err := json.Unmarshal(data, &m); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		chat := channel.Chat{Service: "pigeon", Account: p.account, Kind: pigeonKind(m.Chat), ID: m.Chat}
		in := channel.Inbound{Chat: chat, ID: file.Name(), Sender: channel.Person{ID: m.From}}
		in.Text, in.Addressed = strings.CutPrefix(m.Text, "@bot ")
		if err := receive(ctx, in); err != nil {
			return err
		}
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return nil
}

func (p pigeon) Send(_ context.Context, out channel.Outbound) error {
	p.log.Info("flown", "to", out.Chat.ID, "text", out.Text)
	return nil
}

func (pigeon) Split(markdown string) []string                            { return []string{markdown} }
func (pigeon) Typing(context.Context, channel.Chat) error                { return nil }
func (pigeon) React(context.Context, channel.Chat, string, string) error { return nil }

func (pigeon) Fetch(context.Context, channel.Attachment, io.Writer) error {
	return errors.ErrUnsupported
}
