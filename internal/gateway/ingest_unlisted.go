package gateway

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/store"
)

// reportUnlisted tells an owner in private why they got no answer in a group, at most once a day for each group. The model
// there is told the setting, so that the owner can have it changed from the chat. It is not told the group's name, which anyone
// may have chosen.
func (i *ingest) reportUnlisted(ctx context.Context, rt *agent.Runtime, in channel.Inbound, reason string) error {
	owner := i.owners.Owner(ctx, rt.Config, "")
	group := approval.CodeSpan(fmt.Sprintf("%.80s", cmp.Or(in.Chat.Name, in.Chat.ID)))
	w := i.writer.Begin()
	w.Receive(store.Incoming{Source: "unlisted " + in.Chat.Address() + " " + w.Now.Format(time.DateOnly), At: w.Now, State: store.Handled})
	notice.Add(w, owner, store.Notice{
		Text: "I did not answer you in " + group + ", as I keep out of a group until you allow it. To allow it, tell me so here.",
	})
	w.TellModel(owner.Routed, "An owner wrote to you in a group. They were told in this chat that you cannot answer there yet. "+
		"The cause: "+reason+". If they ask you to, change the config with `gateway`.")
	return ignoreDuplicate(w.Commit(ctx))
}
