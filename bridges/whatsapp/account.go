package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/bridge"
)

const (
	program = "chela-whatsapp"
	// maxText is OpenClaw's default. WhatsApp takes more, but folds a long message.
	maxText       = 4000
	defaultPrefix = "[chela]"
)

// settings are what chela passes on of channels.whatsapp.
type settings struct {
	SelfChatMode     *bool   `json:"selfChatMode"`
	SendReadReceipts *bool   `json:"sendReadReceipts"`
	ResponsePrefix   *string `json:"responsePrefix"`
	NoReactions      bool    `json:"noReactions"`
}

func isOn(setting *bool) bool  { return setting != nil && *setting }
func isOff(setting *bool) bool { return setting != nil && !*setting }

// prefix returns what starts each text. On the owner's number it tells the assistant's messages from theirs.
func (s settings) prefix(self identity) string {
	switch {
	case s.ResponsePrefix != nil:
		return strings.TrimSpace(*s.ResponsePrefix)
	case self.personal:
		return defaultPrefix
	}
	return ""
}

// An account is one WhatsApp number. It implements the bridge.
type account struct {
	settings settings
	store    *database
	conn     *connection
	intake   *intake
	chats    *chats
}

// opener returns the function that opens an account whose connections are made by newClient.
func opener(newClient clientFactory) bridge.Open {
	return func(ctx context.Context, hello bridge.Hello) (bridge.Bridge, bridge.Info, error) {
		a := &account{chats: new(chats)}
		if len(hello.Settings) > 0 {
			if err := json.Unmarshal(hello.Settings, &a.settings); err != nil {
				return nil, bridge.Info{}, permanent("the settings cannot be read: %v", err)
			}
		}
		db, err := openDatabase(ctx, hello.StateDir)
		if err != nil {
			return nil, bridge.Info{}, fmt.Errorf("the WhatsApp link in %s cannot be opened: %w", hello.StateDir, err)
		}
		removeDownloads(db.dir)
		a.store = db
		a.intake = &intake{settings: a.settings, store: db, chats: a.chats, arrived: make(chan struct{}, 1)}
		a.conn = &connection{lifetime: ctx, newClient: newClient, settings: a.settings, store: db, take: a.intake.take}
		return a, bridge.Info{Name: program, MaxText: maxText, Pairing: !isOn(a.settings.SelfChatMode)}, nil
	}
}

// Check says what is stored of the link. It does not connect, since WhatsApp would then send the messages that wait.
func (a *account) Check(ctx context.Context) (bridge.Account, error) {
	_, self, err := a.conn.usableDevice(ctx)
	return self.account(), err
}

// Close disconnects.
func (a *account) Close() error {
	a.conn.close()
	return a.store.Close()
}

func permanent(format string, args ...any) *bridge.Error {
	return &bridge.Error{Kind: bridge.Permanent, Message: fmt.Sprintf(format, args...)}
}

// kindOf returns the kind of a failure, which is transient unless it says otherwise.
func kindOf(err error) bridge.ErrorKind {
	if failure, ok := errors.AsType[*bridge.Error](err); ok {
		return failure.Kind
	}
	return bridge.Transient
}
