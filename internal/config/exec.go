package config

import (
	"cmp"
	"slices"
	"time"
)

// Exec is tools.exec: the agent's over the global one.
type Exec struct {
	Host Setting[string] // auto, sandbox, gateway or node
	// Off says why no command may run at all, or is "".
	Off string

	// Security is deny, allowlist or full, and Ask is always, on-miss or off.
	// Unset, they are "": an approvals file may then decide.
	Security, Ask Setting[string]
	SafeBins      Setting[[]string]
	// StrictInlineEval keeps the allowlist from covering interpreters.
	StrictInlineEval Setting[bool]

	PathPrepend []string // absolute
	Timeout     time.Duration
	// BackgroundTimeout takes the place of Timeout for a command that is started in the background.
	BackgroundTimeout time.Duration
	// NotifyOnExit says that the end of a background command begins a turn.
	NotifyOnExit bool
	// Background is how long a call waits before its command becomes a job.
	Background time.Duration
	ApplyPatch Setting[bool]
}

const (
	defaultExecTimeoutSeconds = 1800
	// defaultBackgroundSeconds lets a server or a backup last a day.
	defaultBackgroundSeconds = 86_400
	defaultBackgroundMs      = 10_000
)

// hostSettings are the keys under tools that say how far tools reach on the
// host. They stand at the top of the config and in an agent's entry.
type hostSettings struct {
	Exec          execSettings     `key:"tools.exec"`
	Elevated      elevatedSettings `key:"tools.elevated"`
	WorkspaceOnly Setting[bool]    `key:"tools.fs.workspaceOnly"`
	BySender      senderRules      `key:"tools.toolsBySender"`
	LoopDetection Setting[bool]    `key:"tools.loopDetection.enabled"`
}

type execSettings struct {
	Host             Text              `key:"host" oneof:"auto sandbox gateway node"`
	Mode             Text              `key:"mode" oneof:"deny allowlist ask auto full"`
	Security         Text              `key:"security" oneof:"deny allowlist full"`
	Ask              Text              `key:"ask" oneof:"off on-miss always"`
	SafeBins         Setting[[]string] `key:"safeBins"`
	StrictInlineEval Setting[bool]     `key:"strictInlineEval"`
	PathPrepend      Setting[[]Text]   `key:"pathPrepend"`
	TimeoutSec       int               `key:"timeoutSec"`
	TimeoutSeconds   int               `key:"timeoutSeconds"`
	BackgroundMs     int               `key:"backgroundMs"`
	NotifyOnExit     Setting[bool]     `key:"notifyOnExit"`
	ApplyPatch       Setting[bool]     `key:"applyPatch.enabled"`
}

func (r *resolver) exec(own, global execSettings) Exec {
	security, ask := r.approvals(own)
	globalSecurity, globalAsk := r.approvals(global)
	seconds := cmp.Or(own.TimeoutSeconds, own.TimeoutSec, global.TimeoutSeconds, global.TimeoutSec)
	notify := own.NotifyOnExit.Or(global.NotifyOnExit)
	e := Exec{
		Host:              r.setting(own.Host.Or(global.Host), "auto"),
		Security:          security.Or(globalSecurity),
		Ask:               ask.Or(globalAsk),
		SafeBins:          own.SafeBins.Or(global.SafeBins),
		StrictInlineEval:  own.StrictInlineEval.Or(global.StrictInlineEval),
		Timeout:           time.Duration(cmp.Or(seconds, defaultExecTimeoutSeconds)) * time.Second,
		BackgroundTimeout: time.Duration(cmp.Or(seconds, defaultBackgroundSeconds)) * time.Second,
		NotifyOnExit:      notify.Value || !notify.IsSet(),
		Background:        time.Duration(cmp.Or(own.BackgroundMs, global.BackgroundMs, defaultBackgroundMs)) * time.Millisecond,
		ApplyPatch:        own.ApplyPatch.Or(global.ApplyPatch),
	}
	if !e.SafeBins.IsSet() {
		e.SafeBins.Value = []string{"cut", "head", "tail", "tr", "uniq", "wc"}
	}
	if e.Host.Value == "node" {
		e.Off = e.Host.Key + ` is "node", and chela cannot run commands on another machine`
	}
	for _, t := range own.PathPrepend.Or(global.PathPrepend).Value {
		if dir := r.path(t); dir != "" {
			e.PathPrepend = append(e.PathPrepend, dir)
		}
	}
	return e
}

// approvals reads security and ask, and the mode that stands for both. The mode
// "auto" has a model review what is not allowlisted; here a person does.
func (r *resolver) approvals(s execSettings) (security, ask Setting[string]) {
	mode := r.setting(s.Mode, "")
	switch mode.Value {
	case "deny", "allowlist", "full":
		security, ask = mode, Setting[string]{Value: "off", Key: mode.Key}
	case "ask", "auto":
		security, ask = Setting[string]{Value: "allowlist", Key: mode.Key}, Setting[string]{Value: "on-miss", Key: mode.Key}
	}
	return Stricter(security, r.setting(s.Security, "")), Stricter(ask, r.setting(s.Ask, ""))
}

// Stricter returns the stricter of two values of security, or of ask. Any value
// beats an unset one, and a wins a tie.
func Stricter(a, b Setting[string]) Setting[string] {
	order := []string{"full", "allowlist", "deny", "off", "on-miss", "always"}
	if slices.Index(order, b.Value) > slices.Index(order, a.Value) {
		return b
	}
	return a
}
