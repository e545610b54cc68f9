package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"go.mau.fi/whatsmeow"
	"go.mau.fi/whatsmeow/proto/waE2E"
	"go.mau.fi/whatsmeow/store"
	"go.mau.fi/whatsmeow/types"
	"go.mau.fi/whatsmeow/types/events"
	waLog "go.mau.fi/whatsmeow/util/log"
)

// A client is the part of [whatsmeow.Client] that the bridge uses. Each makes one connection.
type client interface {
	ConnectContext(ctx context.Context) error
	Disconnect()
	GetQRChannel(ctx context.Context) (<-chan whatsmeow.QRChannelItem, error)
	PairPhone(ctx context.Context, phone string, notify bool, kind whatsmeow.PairClientType, name string) (string, error)

	SendMessage(ctx context.Context, to types.JID, m *waE2E.Message, extra ...whatsmeow.SendRequestExtra) (whatsmeow.SendResponse, error)
	BuildReaction(chat, sender types.JID, id types.MessageID, emoji string) *waE2E.Message
	SendPresence(ctx context.Context, state types.Presence) error
	SendChatPresence(ctx context.Context, chat types.JID, state types.ChatPresence, media types.ChatPresenceMedia) error
	MarkRead(ctx context.Context, ids []types.MessageID, at time.Time, chat, sender types.JID, kind ...types.ReceiptType) error

	UploadReader(ctx context.Context, r io.Reader, scratch io.ReadWriteSeeker, kind whatsmeow.MediaType) (whatsmeow.UploadResponse, error)
	DownloadToFile(ctx context.Context, media whatsmeow.DownloadableMessage, file whatsmeow.File) error

	GetGroupInfo(ctx context.Context, group types.JID) (*types.GroupInfo, error)
	IsOnWhatsApp(ctx context.Context, phones []string) ([]types.IsOnWhatsAppResponse, error)
	DecryptSecretEncryptedMessage(ctx context.Context, event *events.Message) (*waE2E.Message, error)
}

// A clientFactory makes a client that is not connected yet. It acknowledges a message only if handle returns true for it.
type clientFactory func(device *store.Device, handle func(event any) bool) client

// A webClient is the client of the real service.
type webClient struct{ *whatsmeow.Client }

func newWebClient(device *store.Device, handle func(event any) bool) client {
	store.DeviceProps.Os = new("chela") // The phone shows this in its list of linked devices.
	c := whatsmeow.NewClient(device, logger{})
	// A message can be decrypted only once. The buffer keeps the result until handle has taken it, and only then is it acknowledged.
	c.SynchronousAck, c.EnableDecryptedEventBuffer = true, true
	// The bridge reconnects, since the library's pauses grow without bound and some of its failures are only logged.
	c.EnableAutoReconnect, c.DisableLoginAutoReconnect = false, true
	// What either side could not decrypt is sent again, also after a reconnection.
	c.UseRetryMessageStore, c.AutomaticMessageRerequestFromPhone = true, true
	c.AddEventHandlerWithSuccessStatus(handle)
	return webClient{c}
}

// webVersion guards the library's version number, and says when it was last looked up.
var webVersion struct {
	sync.Mutex
	checked time.Time
}

// ConnectContext first takes on the current version number of WhatsApp Web, once a day, since WhatsApp refuses old ones.
func (c webClient) ConnectContext(ctx context.Context) error {
	webVersion.Lock()
	defer webVersion.Unlock()
	if time.Since(webVersion.checked) > 24*time.Hour {
		lookup, cancel := context.WithTimeout(ctx, lookupTimeout)
		defer cancel()
		latest, err := whatsmeow.GetLatestVersion(lookup, nil)
		if err == nil { // Otherwise the number that was built in may still do.
			store.SetWAVersion(*latest)
			webVersion.checked = time.Now()
		}
	}
	return c.Client.ConnectContext(ctx)
}

// A logger passes on the library's errors. Its other lines name the owner's contacts, so they are left out.
type logger struct{}

func (logger) Errorf(format string, args ...any) { slog.Error(fmt.Sprintf(format, args...)) }
func (logger) Warnf(string, ...any)              {}
func (logger) Infof(string, ...any)              {}
func (logger) Debugf(string, ...any)             {}
func (l logger) Sub(string) waLog.Logger         { return l }
