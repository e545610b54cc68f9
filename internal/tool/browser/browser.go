// Package browser has the browser tool, and renders pages for web_fetch.
//
// A browser starts when it is first needed, and ends when it is idle. All its traffic passes the network gate. Private runs share a
// profile that keeps its logins; any other run gets a browser of its own, on an empty profile.
package browser

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/tool"
)

const toolName = "browser"

const description = `Work a web page in a real browser, which keeps its logins. To only read a page, web_fetch is cheaper.
open{url} starts a tab, and navigate{url} reuses one. Both return an outline, whose controls have refs such as e12.
act{kind} returns what changed. Kinds: click{ref}, type{ref,text,submit?}, fill{fields:[{ref,value}]}, select{ref,values}, press{key}, ` +
	`hover{ref}, scrollIntoView{ref}, drag{startRef,endRef}, clickCoords{x,y}, back, resize{width,height}, ` +
	`wait{text|textGone|selector|url|timeMs}, evaluate{fn}, batch{actions:[{kind,…}]}.
Other actions: snapshot{query?,offset?,interactive?,urls?}, text, screenshot{ref?,fullPage?}, pdf, upload{paths,ref}, download{ref}, ` +
	`dialog{accept}, tabs, focus, close, console, errors, requests, status, stop. targetId picks a tab other than the latest.`

var errNoTab = errors.New("no tab is open (tabs close when they lie unused or crash, and when chela ends); " +
	"start with action open and a url")

// A Source gives runs the browser tool. The zero value is ready, and must be closed.
type Source struct{ pool pool }

// Close ends the browsers that are running.
func (s *Source) Close() error {
	s.pool.close()
	return nil
}

// Tools is the [tool.Source]. It leaves the tool out if its settings are invalid, since those may have been meant as limits.
func (s *Source) Tools(run *tool.Run) []tool.Tool {
	if err := whyOff(run); err != nil {
		if !errors.Is(err, errDisabled) {
			run.NoteOff(toolName, err)
		}
		return nil
	}
	return []tool.Tool{tool.Define(tool.Tool{
		Name: toolName, Summary: "click and type on a site", Signature: "{action:open|act|screenshot, url?}",
		Description: description, Unlisted: strings.Fields(unlisted),
	}, func(ctx context.Context, in input, maxTokens int) (tool.Result, error) {
		return s.serve(ctx, run, in, maxTokens)
	})}
}

var errDisabled = errors.New("the config switches the browser off")

func whyOff(run *tool.Run) error {
	settings, err := run.Config.BrowserSettings()
	box := run.Agent.Sandbox
	switch {
	case err != nil:
		return err
	case !settings.Enabled:
		return errDisabled
	case run.Policy.Sandboxed && !box.HostBrowser && !box.OwnBrowser:
		return errors.New("a sandboxed run needs sandbox.browser.enabled or, for the logins too, sandbox.browser.allowHostControl")
	}
	return nil
}

func (s *Source) serve(ctx context.Context, run *tool.Run, in input, maxTokens int) (tool.Result, error) {
	if err := in.normalize(); err != nil {
		return tool.Result{}, err
	}
	p, err := profileFor(run, in)
	if err != nil {
		return tool.Result{}, err
	}
	addresses := addressGuard{run: run, rules: hostRulesOf(run.Config)}
	var start func(context.Context) (*instance, error)
	if in.Action == "open" || in.Action == "navigate" || in.Action == "start" {
		if err := addresses.permit(ctx, in.URL); err != nil {
			return tool.Result{}, err
		}
		start = launch{config: run.Config, store: run.Store, agent: run.Agent.ID, profile: p, rules: addresses.rules}.start
	}
	conversation := fmt.Sprint(run.Conversation.Key, " ", run.Conversation.SessionID, " ", run.Policy.Shared)
	key := run.Agent.ID + " " + p.name
	if p.name == temporaryProfile {
		key += " " + conversation
	}
	session, err := s.pool.acquire(ctx, key, conversation, start)
	if err != nil {
		return tool.Result{}, err
	}
	if session == nil {
		return withoutBrowser(run.Config, in.Action, p)
	}
	defer s.pool.release(session)
	session.working.Lock()
	defer session.working.Unlock()
	if in.Action != "stop" {
		return newCall(run, &in, maxTokens, session, addresses, p).perform(ctx, run.Env.Grants)
	}
	if s.pool.dismiss(session) {
		return tool.Result{Text: "The browser has stopped."}, nil
	}
	return tool.Result{Text: "Your tabs are closed. Another conversation is still using the browser."}, nil
}

// withoutBrowser answers an action that is no reason to start one.
func withoutBrowser(cfg *config.Config, action string, p profile) (tool.Result, error) {
	switch action {
	case "status", "doctor":
		if err := Check(cfg); err != nil {
			return tool.Result{}, err
		}
		return tool.Result{Text: "The browser is ready, and starts with action open."}, nil
	case "profiles":
		return tool.Result{Text: describeProfiles(cfg.Browser.Value, p)}, nil
	case "tabs", "stop", "close":
		return tool.Result{Text: "No tab is open."}, nil
	}
	return tool.Result{}, errNoTab
}

// profileFor returns the profile that a call works in. A run that others can read never gets one that has logins.
func profileFor(run *tool.Run, in input) (profile, error) {
	p, err := findProfile(run.Config, in.Profile)
	if err != nil {
		return profile{}, err
	}
	isConfined := run.Policy.Sandboxed && !run.Agent.Sandbox.HostBrowser
	if isConfined && in.Target == "host" {
		return profile{}, policy.Refusal("the host's browser needs sandbox.browser.allowHostControl; leave target out")
	}
	if run.Policy.Shared || isConfined || in.Target == "sandbox" {
		p.name = temporaryProfile
	}
	return p, nil
}
