package cli_test

// The program chela-fake-whatsapp is chela-fake on the number +15555550100, which is a person's own. Its service is the folder
// that its argument names, since WhatsApp's settings have no place for that.

import (
	"context"
	"encoding/json"
	"os"

	"github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/testutil/fakebridge"
)

func init() {
	programs["chela-fake-whatsapp"] = func() {
		bridge.Main(func(ctx context.Context, hello bridge.Hello) (bridge.Bridge, bridge.Info, error) {
			hello.Settings, _ = json.Marshal(fakebridge.Settings{Folder: fakebridge.Service(os.Args[1]), Personal: true})
			b, info, err := fakebridge.Open(ctx, hello)
			return numberedBridge{b}, info, err
		})
	}
}

type numberedBridge struct{ bridge.Bridge }

func (b numberedBridge) Listen(ctx context.Context, inbox bridge.Inbox) error {
	return b.Bridge.Listen(ctx, numberedInbox{inbox})
}

type numberedInbox struct{ bridge.Inbox }

func (in numberedInbox) Connected(a bridge.Account) {
	a.ID = "+15555550100"
	in.Inbox.Connected(a)
}
