package agent

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/policy"
)

const (
	defaultResetHour   = 4
	defaultIdleMinutes = 60
	// maxIdleMinutes, about a century, keeps the span within a [time.Duration].
	maxIdleMinutes = 50_000_000
)

// Reset starts a new conversation at the same address, with the same settings.
// The old transcript stays in the store. Hooks hear of it as action, "new" or
// "reset", and may have messages for the user.
func (s *Session) Reset(ctx context.Context, action string, emit func(Event)) (messages []string, err error) {
	ended := s.Hooks()
	s.Conversation = s.Conversation.Successor()
	if err := s.Save(ctx); err != nil {
		return nil, err
	}
	messages, warnings := ended.Reset(ctx, action, s.Conversation.SessionID)
	for _, warning := range warnings {
		emit(Warning{warning})
	}
	return messages, nil
}

// resetIfDue starts a new conversation, as /new does, if session.reset says that this one is over.
func resetIfDue(ctx context.Context, s *Session, events *emitter) error {
	entries := s.Conversation.Window.Entries
	if len(entries) == 0 || s.depth > 0 || s.Audience.Key.Kind == policy.Subagent {
		return nil
	}
	rule, err := resetRuleFor(s.Runtime.Config.SessionReset, s.Audience.Key)
	if err != nil {
		events.warn("conversations are not reset until this is fixed: " + err.Error())
		return nil
	}
	if rule == nil || !resetIsDue(rule, entries[len(entries)-1].At, s.now()) {
		return nil
	}
	messages, err := s.Reset(ctx, "new", events.emit)
	events.warn(messages...) // for the owner, since the sender may be anyone and did not ask
	return err
}

// resetRuleFor returns the channel's rule, or else that of the kind of chat over the general one, or nil.
func resetRuleFor(section config.Part[config.SessionReset], key policy.Key) (*config.ResetRule, error) {
	settings, err := section.Get()
	if err != nil {
		return nil, err
	}
	general := settings.General
	rule := cmp.Or(settings.ByType["direct"], settings.ByType["dm"])
	if text := key.String(); strings.Contains(text, ":thread:") || strings.Contains(text, ":topic:") {
		rule = settings.ByType["thread"]
	} else if key.Kind == policy.Group {
		rule = settings.ByType["group"]
	}
	switch {
	case settings.ByChannel[key.Channel] != nil:
		rule = settings.ByChannel[key.Channel]
	case rule == nil && general == nil && settings.IdleMinutes == nil:
		return nil, nil
	case rule == nil && general == nil:
		rule = &config.ResetRule{Mode: "idle", IdleMinutes: settings.IdleMinutes}
	default:
		rule, general = cmp.Or(rule, general), cmp.Or(general, rule)
		rule = &config.ResetRule{
			Mode:        cmp.Or(rule.Mode, general.Mode),
			AtHour:      cmp.Or(rule.AtHour, general.AtHour),
			IdleMinutes: cmp.Or(rule.IdleMinutes, general.IdleMinutes, settings.IdleMinutes),
		}
	}
	return rule, nil
}

// resetIsDue reports whether a conversation that was last written to at last is over, by the clock of now's zone.
func resetIsDue(r *config.ResetRule, last, now time.Time) bool {
	idle := r.IdleMinutes
	if r.Mode == "idle" {
		idle = cmp.Or(idle, new(defaultIdleMinutes))
	}
	switch {
	case r.Mode == "none":
		return false
	case idle != nil && *idle > 0 && now.Sub(last) > time.Duration(min(*idle, maxIdleMinutes))*time.Minute:
		return true
	}
	hour := *cmp.Or(r.AtHour, new(defaultResetHour))
	return r.Mode != "idle" && dayOf(now, hour).After(dayOf(last.In(now.Location()), hour))
}

// dayOf returns t's date, where days begin at hour. It goes by the wall clock
// alone, so a day whose hour is skipped or repeated still begins once.
func dayOf(t time.Time, hour int) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour()-hour, 0, 0, 0, time.UTC).Truncate(24 * time.Hour)
}
