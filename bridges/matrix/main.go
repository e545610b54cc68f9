// Chela-matrix is the bridge between chela and a Matrix homeserver. chela starts it; see docs/matrix.md.
//
// It is built with `-tags goolm`, which selects mautrix's encryption in Go, and then needs no cgo.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"github.com/chela-agent/chela/bridge"
)

const (
	// maxText keeps a message within the 64 KiB of an event, even if JSON takes six bytes for each of its own and it is encrypted.
	maxText = 6000
	// editInterval keeps previews below the one message in five seconds that Synapse allows by default.
	editInterval = 6
)

func main() { bridge.Main(open) }

// settings are the account's config, as package internal/channel/matrix sends it.
type settings struct {
	Homeserver  string `json:"homeserver"`
	Proxy       string `json:"proxy"`
	UserID      string `json:"userId"`
	AccessToken string `json:"accessToken"`
	Password    string `json:"password"`
	RecoveryKey string `json:"recoveryKey"`
	DeviceName  string `json:"deviceName"`
	// Encryption is nil if it is to be used where the device allows it.
	Encryption        *bool    `json:"encryption"`
	AutoJoin          string   `json:"autoJoin"`
	AutoJoinAllowlist []string `json:"autoJoinAllowlist"`
	ThreadReplies     string   `json:"threadReplies"`
	DMThreadReplies   string   `json:"dmThreadReplies"`
	// Groups are the ids and aliases of the rooms that the config lists.
	Groups []string `json:"groups"`
}

func open(ctx context.Context, hello bridge.Hello) (bridge.Bridge, bridge.Info, error) {
	info := bridge.Info{Name: "chela-matrix", MaxText: maxText, EditInterval: editInterval, Pairing: true}
	var s settings
	if err := json.Unmarshal(hello.Settings, &s); err != nil {
		return nil, info, permanent("the settings cannot be read: %v", err)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if s.Proxy != "" {
		proxy, err := url.Parse(s.Proxy)
		if err != nil {
			return nil, info, permanent("proxy is not an address")
		}
		transport.Proxy = http.ProxyURL(proxy)
	}
	db, err := openStore(ctx, filepath.Join(hello.StateDir, "matrix.db"))
	if err != nil {
		return nil, info, fmt.Errorf("opening the bridge's database in %s: %w", hello.StateDir, err)
	}
	log := slog.New(slog.NewTextHandler(os.Stderr, nil))
	return newAccount(&dialer{settings: s, http: &http.Client{Transport: transport}, store: db, log: log}), info, nil
}
