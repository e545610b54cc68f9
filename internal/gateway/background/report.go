package background

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/mailbox"
	"github.com/chela-agent/chela/internal/store"
)

// ReportLost reports the commands of gateways that are gone, and the sub-agents that nothing will take further.
func (sv *Supervisor) ReportLost(ctx context.Context) error {
	rt, release := sv.Borrow()
	defer release()
	rows, err := rt.Store.Background().CommandsElsewhere(ctx, sv.Gateway, "")
	for _, row := range rows {
		runs, claimErr := rt.Store.Locks().Claimed(ctx, store.GatewayClaim(row.Gateway))
		if runs || claimErr != nil {
			err = errors.Join(err, claimErr)
			continue
		}
		const format = "%s is no longer running: the gateway went down, and took it along. It may not have finished, and its output is lost."
		err = errors.Join(err, sv.reportRow(ctx, rt, row, fmt.Sprintf(format, commandName(row.ID, row.Label))))
	}
	return errors.Join(err, sv.reportStranded(ctx, rt))
}

func (sv *Supervisor) reportStranded(ctx context.Context, rt *agent.Runtime) error {
	rows, err := rt.Store.Background().Stranded(ctx)
	for _, row := range rows {
		text := fmt.Sprintf("%s (%q) has given up part-way, most likely as nobody answered its request for approval.", row.ID, row.Label)
		if row.Stop != "" {
			text = Stopped(row)
		}
		err = errors.Join(err, sv.reportRow(ctx, rt, row, text))
	}
	return err
}

// Stopped tells a parent's model that a sub-agent was stopped.
func Stopped(row store.BackgroundRow) string {
	return fmt.Sprintf("%s (%q) was stopped on request, before it had finished.", row.ID, row.Label)
}

// reportRow reports the end of work of which only the row is left. One that cannot be read is dropped.
func (sv *Supervisor) reportRow(ctx context.Context, rt *agent.Runtime, row store.BackgroundRow, text string) error {
	var to mailbox.Return
	if err := json.Unmarshal([]byte(row.Body), &to); err != nil {
		return errors.Join(fmt.Errorf("the end of %s cannot be reported: %w", row.ID, err), sv.Writer.Apply(ctx, store.FinishBackground(row.ID)))
	}
	w := sv.Writer.Begin()
	if err := Report(ctx, rt, w, row.ID, to, agent.NewReport(text, nil), row.Stop == ""); err != nil {
		return err
	}
	return w.Commit(ctx)
}

// Report is [mailbox.Writes.Report] that masks secrets, and drops the message if its conversation may no longer have it.
func Report(ctx context.Context, rt *agent.Runtime, w *mailbox.Writes, id string, to mailbox.Return, m agent.Message, wake bool) error {
	s, err := rt.Peek(ctx, to.Address)
	if _, storeFailed := errors.AsType[*store.Error](err); storeFailed {
		return err
	}
	if err != nil || CheckReturn(s, to) != nil { // Its agent may have left the config.
		w.Add(store.FinishBackground(id))
		return nil
	}
	m.Text = rt.Mask(m.Text)
	w.Report(id, to, m, wake)
	return nil
}

// CheckReturn fails unless a session is still the one that started some work, with the same readers, and is opened for an owner.
func CheckReturn(s *agent.Session, to mailbox.Return) error {
	switch {
	case !s.Audience.Owner:
		return errors.New("whoever started it is no longer an owner")
	case s.Conversation.ID() == 0 || s.Conversation.Session() != to.Session:
		return errors.New("the conversation that started it has been deleted, or has other readers now")
	}
	return nil
}
