package schedule

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/cron"
	"github.com/chela-agent/chela/internal/gateway/cron/cronstore"
	"github.com/chela-agent/chela/internal/gateway/notice"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/hooks"
	"github.com/chela-agent/chela/internal/store"
)

// These keep a gateway that restarts over and over, or several that start together, from paying for a turn each time.
const (
	bootGap      = 10 * time.Minute
	bootsEachDay = 10
)

var (
	errBootedLately = errors.New("it ran less than ten minutes ago, and has not changed")
	errBootsUsedUp  = fmt.Errorf("it has run %d times in a day, which is the limit; see why the gateway keeps restarting", bootsEachDay)
)

// A bootRecord has an agent's runs of BOOT.md in the last day. Its JSON form is stored.
type bootRecord struct {
	Runs   []time.Time `json:"runs"`
	Digest string      `json:"digest"` // of the text of the latest
}

// add records a run, or says why there may be none now.
func (r *bootRecord) add(text string, now time.Time) error {
	r.Runs = slices.DeleteFunc(r.Runs, func(at time.Time) bool { return now.Sub(at).Abs() >= 24*time.Hour })
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
	switch n := len(r.Runs); {
	case n > 0 && digest == r.Digest && now.Sub(r.Runs[n-1]).Abs() < bootGap:
		return errBootedLately
	case n >= bootsEachDay:
		return errBootsUsedUp
	}
	r.Runs, r.Digest = append(r.Runs, now), digest
	return nil
}

// Boot is the boot-md hook: it has each workspace's BOOT.md followed, by the first agent that has the workspace. That is
// an isolated job which is due now, and so has a job's rights, budget, questions and reports of failure.
func (s *Scheduler) Boot(ctx context.Context) error {
	rt, release := s.Borrow()
	defer release()
	var seen []string
	var failures []error
	for _, id := range rt.Config.Agents.IDs() {
		settings, err := rt.Config.Agents.Get(id)
		folder := fileaccess.RealPath(settings.Workspace)
		if err != nil || slices.Contains(seen, folder) { // An agent that cannot run is reported elsewhere.
			continue
		}
		seen = append(seen, folder)
		failures = append(failures, booter{s, rt, id}.run(ctx))
	}
	return errors.Join(failures...)
}

// A booter starts one agent's BOOT.md.
type booter struct {
	*Scheduler
	rt      *agent.Runtime
	agentID string
}

// run tells the owner, once, why the file cannot be followed.
func (b booter) run(ctx context.Context) error {
	session, err := b.rt.Peek(ctx, agent.Address{Agent: b.agentID})
	if err != nil {
		return err
	}
	set, err := session.Hooks().List()
	if err != nil {
		return err
	}
	topic := notice.Topic{Kind: notice.Gateway, Subject: "boot", Detail: b.agentID}
	text, err := set.BootText()
	if err == nil && text != "" {
		err = b.start(ctx, text)
	}
	switch {
	case err == nil:
		return b.Writer.Apply(ctx, topic.Resolve())
	case errors.Is(err, errBootedLately):
		b.Log.Info(hooks.BootFile+" is skipped", "agent", b.agentID, "reason", err)
		return nil
	}
	w := b.Writer.Begin()
	warning := notice.Warning(b.rt.Mask(fmt.Sprintf("%s was not run at this start: %v", hooks.BootFile, err)))
	notice.Add(w, b.Destinations.Owner(ctx, b.rt.Config, b.agentID), store.Notice{Topic: topic.String(), Text: warning, Problem: true})
	return w.Commit(ctx)
}

func (b booter) start(ctx context.Context, text string) error {
	now := b.rt.Now()
	job := cron.Job{
		ID: fmt.Sprintf("boot-%.59s", b.agentID), AgentID: b.agentID, Name: hooks.BootFile, Enabled: true,
		Schedule: cron.Schedule{At: "1s"}, Delivery: cron.Delivery{Mode: cron.None},
		Payload: cron.Payload{Message: "The gateway has just started. Follow these instructions from " + hooks.BootFile +
			". To tell anyone something, use the message tool with a channel and a target." + b.ownerHint(ctx) + "\n\n" + text},
	}
	if err := job.Prepare(now.Add(-2*time.Second), time.UTC); err != nil { // Its wait of a second has thus passed already.
		return err
	}
	changes := []store.Change{store.Revise("boot "+b.agentID, func(r *bootRecord) error { return r.add(text, now) })}
	if earlier, err := cronstore.Find(ctx, b.rt.Store, job.ID); err == nil {
		if earlier.State.RunningAtMs != 0 { // The last start's run was cut short, and goes on by itself.
			return nil
		}
		changes = append(changes, cronstore.Revise(job.ID, func(*cron.Job) (keep bool, err error) { return false, nil }))
	}
	if err := b.Writer.Apply(ctx, append(changes, cronstore.Add(job))...); err != nil {
		return err
	}
	b.checkFiring(hooks.BootFile, startJob(ctx, b.Writer, b.rt.Config.Agents, job)) // It runs even if cron.enabled is false.
	return nil
}

// ownerHint says how the message tool reaches the owner, or returns "" if they have no private chat.
func (b booter) ownerHint(ctx context.Context) string {
	to := b.Destinations.Owner(ctx, b.rt.Config, b.agentID)
	if to.Chat == nil {
		return ""
	}
	target := "user:" + cmp.Or(to.Own.Sender, to.Chat.ID) // Until the owner has written, the chat goes by their id.
	return fmt.Sprintf(" The user is at channel %q, accountId %q, target %q.", to.Chat.Service, to.Chat.Account, target)
}
