package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"go.mau.fi/whatsmeow"
	"go.mau.fi/whatsmeow/proto/waAdv"
	"go.mau.fi/whatsmeow/proto/waE2E"
	"go.mau.fi/whatsmeow/store"
	"go.mau.fi/whatsmeow/types"
	"go.mau.fi/whatsmeow/types/events"
)

// The addresses of the linked number, of two contacts and of a group.
var (
	ownPhone, ownLID = types.NewJID("15555550100", types.DefaultUserServer), types.NewJID("100", types.HiddenUserServer)
	annPhone, annLID = types.NewJID("15555550123", types.DefaultUserServer), types.NewJID("123", types.HiddenUserServer)
	bobLID           = types.NewJID("456", types.HiddenUserServer)
	family           = types.NewJID("120363", types.GroupServer)
)

const bridgeDevice = 7

func onDevice(address types.JID, device uint16) types.JID {
	address.Device = device
	return address
}

// link stores a device as the library does when a phone has agreed.
func link(ctx context.Context, device *store.Device) error {
	device.ID, device.LID = new(onDevice(ownPhone, bridgeDevice)), onDevice(ownLID, bridgeDevice)
	device.Account = &waAdv.ADVSignedDeviceIdentity{
		Details: []byte{0}, AccountSignature: make([]byte, 64), AccountSignatureKey: make([]byte, 32), DeviceSignature: make([]byte, 64),
	}
	return device.Save(ctx)
}

// A fakeService stands for WhatsApp, as the library's source describes it. It opens no socket.
type fakeService struct {
	mu      sync.Mutex
	client  *fakeClient // the latest
	waiting []any       // the events that are not acknowledged
	dials   int
	sent    []sentMessage
	signals []string // presence, typing and receipts
	files   map[string][]byte

	dialErr, sendErr error
	refusal          any // comes in place of events.Connected
	edit             *waE2E.Message
}

type sentMessage struct {
	to      types.JID
	id      string
	message *waE2E.Message
}

func (f *fakeService) locked(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

func (f *fakeService) newClient(device *store.Device, handle func(any) bool) client {
	c := &fakeClient{fakeService: f, device: device, handle: handle, wake: make(chan struct{}, 1)}
	f.locked(func() { f.client = c })
	return c
}

// push has the service hold an event until a client has acknowledged it.
func (f *fakeService) push(event any) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.waiting = append(f.waiting, event)
	if f.client != nil {
		select {
		case f.client.wake <- struct{}{}:
		default:
		}
	}
}

func (f *fakeService) textsTo(chat types.JID) (texts []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range f.sent {
		if s.to == chat {
			texts = append(texts, contentOf(s.message).text)
		}
	}
	return texts
}

// lastDocument returns the content of the latest message's document, or nil.
func (f *fakeService) lastDocument() []byte {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.sent) == 0 {
		return nil
	}
	return f.files[string(whatsmeow.MediaDocument)+f.sent[len(f.sent)-1].message.GetDocumentMessage().GetDirectPath()]
}

type fakeClient struct {
	*fakeService
	device *store.Device
	handle func(any) bool
	wake   chan struct{}
	steps  chan whatsmeow.QRChannelItem
	online bool
	pumps  sync.WaitGroup
}

func (c *fakeClient) ConnectContext(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dials++
	if c.dialErr != nil {
		return c.dialErr
	}
	c.online = true
	if c.device.ID == nil {
		c.steps <- whatsmeow.QRChannelItem{Event: whatsmeow.QRChannelEventCode, Code: "first"}
		c.steps <- whatsmeow.QRChannelItem{Event: whatsmeow.QRChannelEventCode, Code: "second"}
		return nil
	}
	first := cmp.Or[any](c.refusal, &events.Connected{})
	c.pumps.Go(func() { c.pump(ctx, first) })
	return nil
}

// pump hands over one event at a time. One that is not acknowledged comes again only on the next connection.
func (c *fakeClient) pump(ctx context.Context, first any) {
	c.handle(first)
	for ctx.Err() == nil {
		var next any
		c.locked(func() {
			if len(c.waiting) > 0 {
				next = c.waiting[0]
			}
		})
		switch {
		case next == nil:
			select {
			case <-c.wake:
			case <-ctx.Done():
			}
		case c.handle(next):
			c.locked(func() { c.waiting = c.waiting[1:] })
		default:
			return
		}
	}
}

// agree is what follows when the phone has scanned the code.
func (c *fakeClient) agree(ctx context.Context) error {
	err := link(ctx, c.device)
	c.steps <- whatsmeow.QRChannelSuccess
	c.handle(&events.ManualLoginReconnect{})
	return err
}

func (c *fakeClient) Disconnect() {
	c.pumps.Wait()
	c.locked(func() { c.online = false })
}

func (c *fakeClient) GetQRChannel(context.Context) (<-chan whatsmeow.QRChannelItem, error) {
	if c.device.ID != nil {
		return nil, whatsmeow.ErrQRStoreContainsID
	}
	c.steps = make(chan whatsmeow.QRChannelItem, 8)
	return c.steps, nil
}

func (c *fakeClient) PairPhone(_ context.Context, phone string, _ bool, _ whatsmeow.PairClientType, name string) (string, error) {
	if !strings.HasSuffix(name, ")") {
		return "", whatsmeow.ErrIQBadRequest
	}
	return "ABCD-1234", c.signal("code for %s", phone)
}

func (c *fakeClient) signal(format string, args ...any) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.online {
		return whatsmeow.ErrNotConnected
	}
	c.signals = append(c.signals, fmt.Sprintf(format, args...))
	return nil
}

func (c *fakeClient) SendMessage(
	_ context.Context, to types.JID, m *waE2E.Message, extra ...whatsmeow.SendRequestExtra,
) (response whatsmeow.SendResponse, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case !c.online:
		return response, whatsmeow.ErrNotConnected
	case to.Device > 0:
		return response, whatsmeow.ErrRecipientADJID
	case to.Server == types.DefaultUserServer && to != annPhone && to != ownPhone:
		return response, fmt.Errorf("no LID found for %s from server", to)
	}
	if len(extra) > 0 {
		response.ID = extra[0].ID
	}
	c.sent = append(c.sent, sentMessage{to, response.ID, m})
	return response, c.sendErr
}

func (c *fakeClient) BuildReaction(chat, sender types.JID, id types.MessageID, emoji string) *waE2E.Message {
	return (&whatsmeow.Client{Store: c.device}).BuildReaction(chat, sender, id, emoji)
}

func (c *fakeClient) SendPresence(_ context.Context, state types.Presence) error {
	return c.signal("%s", state)
}

func (c *fakeClient) SendChatPresence(_ context.Context, chat types.JID, state types.ChatPresence, _ types.ChatPresenceMedia) error {
	return c.signal("%s in %s", state, chat)
}

func (c *fakeClient) MarkRead(_ context.Context, ids []types.MessageID, _ time.Time, chat, _ types.JID, _ ...types.ReceiptType) error {
	return c.signal("read %s in %s", ids, chat)
}

func (c *fakeClient) UploadReader(
	_ context.Context, content io.Reader, _ io.ReadWriteSeeker, kind whatsmeow.MediaType,
) (whatsmeow.UploadResponse, error) {
	data, err := io.ReadAll(content)
	digest := sha256.Sum256(data)
	path := fmt.Sprintf("/v/%x", digest[:4])
	c.locked(func() { c.files[string(kind)+path] = data })
	return whatsmeow.UploadResponse{
		DirectPath: path, MediaKey: []byte("key"), FileSHA256: digest[:], FileEncSHA256: digest[:], FileLength: uint64(len(data)),
	}, err
}

// DownloadToFile finds a file only under the type that it was uploaded as, on which its real keys depend.
func (c *fakeClient) DownloadToFile(_ context.Context, media whatsmeow.DownloadableMessage, file whatsmeow.File) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	data, found := c.files[string(whatsmeow.GetMediaType(media))+media.GetDirectPath()]
	if !found {
		return whatsmeow.ErrMediaDownloadFailedWith410
	}
	if digest := sha256.Sum256(data); !slices.Equal(digest[:], media.GetFileSHA256()) || string(media.GetMediaKey()) != "key" {
		return whatsmeow.ErrInvalidMediaSHA256
	}
	_, err := io.Copy(file, io.LimitReader(strings.NewReader(string(data)), int64(len(data))))
	return err
}

func (c *fakeClient) GetGroupInfo(_ context.Context, group types.JID) (*types.GroupInfo, error) {
	if group != family {
		return nil, whatsmeow.ErrNotInGroup
	}
	return &types.GroupInfo{GroupName: types.GroupName{Name: "Family"}}, nil
}

func (c *fakeClient) IsOnWhatsApp(_ context.Context, phones []string) ([]types.IsOnWhatsAppResponse, error) {
	return []types.IsOnWhatsAppResponse{{IsIn: phones[0] == "+"+annPhone.User || phones[0] == "+"+ownPhone.User}}, nil
}

func (c *fakeClient) DecryptSecretEncryptedMessage(context.Context, *events.Message) (*waE2E.Message, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.edit == nil {
		return nil, whatsmeow.ErrOriginalMessageSecretNotFound
	}
	return c.edit, nil
}
