package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/agent/reply"
	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/internal/base/whitespace"
	"github.com/chela-agent/chela/internal/provider"
	"github.com/chela-agent/chela/internal/provider/models"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/tool/repair"
	"github.com/chela-agent/chela/llm"
)

const (
	// requestTimeout leaves a local server the time to load its model.
	requestTimeout = 3 * time.Minute
	// pause is the wait before a request is repeated. A cache that fills by itself may need as long.
	pause = 2 * time.Second

	usualCacheMinimum = 1024
	trialOutputTokens = 2048 // Thinking counts too.

	lockerTool = "open_locker"
	lockerWord = "marigold"
)

// A modelTrial has a model call a tool and report its result. The second request repeats the first one's prefix, and so tests the cache.
type modelTrial struct {
	*collector
	modelUse
	rt *agent.Runtime

	model   models.Model
	client  models.Client
	request llm.Request
	result  Trial
}

func (t *modelTrial) run(ctx context.Context) Trial {
	t.result.Subject, t.model = t.ref.String(), t.rt.Models.Describe(t.agent, t.ref)
	var err error
	t.client, err = t.rt.Models.Connect(t.agent, t.model)
	if err != nil {
		t.result.record("reply", Failed, "no request could be made") // The cause has a finding of its own.
		return t.result
	}
	if err := t.rt.Budget.Admit(ctx, t.agent, false); err != nil {
		t.result.record("reply", Unsettled, err.Error())
		return t.result
	}
	t.request = trialRequest(t.model)
	began := time.Now()
	first, err := t.send(ctx)
	if err == nil {
		err = checkAnswered(first)
	}
	if err != nil {
		t.fail("reply", "", err)
		return t.result
	}
	t.result.record("reply", Passed, fmt.Sprintf("%.1f s", time.Since(began).Seconds()))

	asText := recoverCall(&first.Message)
	t.request.Messages = append(append(t.request.Messages, first.Message), followUp(first.Message)...)
	second, err := t.send(ctx)
	if err != nil {
		t.fail("second reply", "the first request worked, but the one that followed its answer did not: ", err)
		return t.result
	}
	t.judgeCall(first, second, asText)
	t.judgeCache(ctx, second)
	return t.result
}

// trialRequest returns the least request that a model's provider would cache. It holds nothing of the user's.
func trialRequest(m models.Model) llm.Request {
	const filler = "This line only makes the prompt long enough for the server to keep it in its cache.\n"
	size := min(cmp.Or(provider.CacheMinimum(m.Model), usualCacheMinimum)*5/4, m.ContextWindow/3) // The size is an estimate.
	req := llm.Request{
		System:      strings.Repeat(filler, size/tokens.Estimate(filler)+1) + "\nThis is a test of the connection. Answer briefly.",
		Messages:    []llm.Message{{Role: llm.User, Text: "Open locker 7 with the " + lockerTool + " tool, and tell me the word inside."}},
		MaxTokens:   min(trialOutputTokens, m.ContextWindow/4),
		Temperature: m.Params.Temperature,
		Tools: []llm.Tool{{
			Name: lockerTool, Description: "Opens a locker, and returns the word inside.",
			Schema: json.RawMessage(`{"type":"object","properties":{"number":{"type":"integer"}},"required":["number"]}`),
		}},
	}
	if m.Reasoning {
		req.Thinking = llm.ThinkLow
	}
	if m.NoTools {
		req.Tools, req.Messages[0].Text = nil, "Say hello."
	}
	if m.Params.CacheRetention != "none" {
		req.Cache = llm.Cache{TTL: llm.ShortTTL, Key: "chela-doctor"}
	}
	return req
}

// checkAnswered fails for a response that has nothing in it.
func checkAnswered(r llm.Response) error {
	switch {
	case len(r.Message.Calls) > 0 || r.Stop != llm.Refused && strings.TrimSpace(r.Message.Text) != "":
		return nil
	case r.Stop == llm.Refused:
		return errors.New("it refused a harmless request; check the account's content filter, or choose another model")
	case r.Stop == llm.Cut:
		return errors.New("it reached its output limit before it said anything; raise its maxTokens, or lower its thinking")
	}
	return errors.New("its answer was empty; check the server's chat template and the provider's api, or choose another model")
}

// recoverCall turns a call that was written as text into a proper one, as a turn would for a tool that only reads.
func recoverCall(answer *llm.Message) (recovered bool) {
	before, written := reply.SplitCalls(&repair.Finder{Tools: []string{lockerTool}}, answer.Text)
	if len(answer.Calls) > 0 || written == nil || written.Flaw != repair.Sound {
		return false
	}
	call := llm.ToolCall{ID: "call_written", Name: written.Calls[0].Name, Arguments: written.Calls[0].Arguments}
	*answer = llm.Message{Role: llm.Assistant, Text: before, Calls: []llm.ToolCall{call}}
	return true
}

// followUp returns the results of an answer's calls, or else a second question.
func followUp(answer llm.Message) (next []llm.Message) {
	for _, call := range answer.Calls {
		next = append(next, llm.Message{Role: llm.ToolResult, CallID: call.ID, Text: "The word inside is " + lockerWord + "."})
	}
	if len(next) == 0 {
		return []llm.Message{{Role: llm.User, Text: "Say goodbye."}}
	}
	return next
}

// send makes the request, and once more after a passing failure.
func (t *modelTrial) send(ctx context.Context) (llm.Response, error) {
	answer, err := t.attempt(ctx)
	failure, classified := errors.AsType[*llm.Error](err)
	mayPass := classified && failure.Kind == llm.Transient && failure.RetryAfter < time.Minute
	if mayPass && timespan.Wait(ctx, cmp.Or(failure.RetryAfter, pause)) {
		return t.attempt(ctx)
	}
	return answer, err
}

func (t *modelTrial) attempt(ctx context.Context) (llm.Response, error) {
	limited, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	answer, err := t.client.Stream(limited, t.request, func(provider.Delta) {})
	if err == nil || answer.Usage != (llm.Usage{}) {
		t.charge(context.WithoutCancel(ctx), answer)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("it did not finish a short answer in %.0f minutes; check the server's load, or choose a smaller model",
			requestTimeout.Minutes())
	}
	return answer, err
}

// charge adds an answer to the trial's cost and to the agent's spending.
func (t *modelTrial) charge(ctx context.Context, answer llm.Response) {
	now := t.rt.Now().In(t.agent.Zone)
	call := store.Call{
		At: now, Purpose: store.Check, Model: t.model.Ref(), Usage: answer.Usage, Cost: t.model.Cost(answer),
		Account: store.Account{Agent: t.agent.ID, Day: now.Format(time.DateOnly)},
	}
	t.result.Tokens += answer.Usage.Input() + answer.Usage.Output
	if call.Cost != nil && answer.Usage != (llm.Usage{}) {
		t.result.Cost = new(*cmp.Or(t.result.Cost, new(0.0)) + *call.Cost)
	}
	if err := t.rt.Store.Apply(ctx, store.Charge(call)); err != nil {
		t.add(Broken, "the spending", "the cost of this check was not recorded: "+err.Error(), "mend the database")
	}
}

func (t *modelTrial) fail(step, lead string, err error) {
	t.result.record(step, Failed, "")
	cause, fix := splitAdvice(err.Error())
	if failure, classified := errors.AsType[*llm.Error](err); classified && (failure.Kind == llm.Rejected || failure.Kind == llm.Overflow) {
		if !strings.HasPrefix(fix, "check ") && !strings.HasPrefix(fix, "if ") { // The rest is the server's own text.
			cause, fix = err.Error(), ""
		}
	}
	const otherwise = "check the model's api, contextWindow, params and compat; see `chela docs providers`"
	t.add(t.gravity, t.result.Subject, lead+cause, cmp.Or(fix, otherwise))
}

func (t *modelTrial) judgeCall(first, second llm.Response, asText bool) {
	const step = "tool call"
	const fix = "choose a model that was trained to call tools. On a server of your own, also turn tool calls on: " +
		"--jinja for llama.cpp, or --enable-auto-tool-choice and --tool-call-parser for vLLM"
	calls := first.Message.Calls
	switch {
	case t.model.NoTools:
		t.result.record(step, Unsettled, "it takes no tools")
		t.add(Skipped, t.result.Subject, "takes no tools, so it can only talk",
			"choose another model, if it is to use files, memory or skills")
	case len(calls) == 0:
		t.result.record(step, Failed, "")
		t.add(t.gravity, t.result.Subject, fmt.Sprintf("was asked to call a tool, and only wrote %s", excerpt(first.Message.Text)), fix)
	case calls[0].Name != lockerTool || !strings.Contains(calls[0].Arguments, "7"):
		t.result.record(step, Failed, "")
		t.add(t.gravity, t.result.Subject, "was asked to open locker 7, and called "+excerpt(calls[0].Name+" "+calls[0].Arguments), fix)
	case !strings.Contains(strings.ToLower(second.Message.Text), lockerWord):
		t.result.record(step, Failed, "its result was not used")
		t.add(t.gravity, t.result.Subject, "called a tool, but did not report its result, and wrote "+excerpt(second.Message.Text),
			"check that the server's chat template shows tool results, or choose a larger model")
	case asText:
		t.result.record(step, Passed, "written as text, which chela does not always run")
	default:
		t.result.record(step, Passed, "")
	}
}

func excerpt(text string) string {
	return fmt.Sprintf("%.120q", whitespace.Collapse(text))
}

// judgeCache counts a miss as a fault only where a hit would have been cheaper.
func (t *modelTrial) judgeCache(ctx context.Context, answer llm.Response) {
	const step = "cache"
	if t.request.Cache.TTL == 0 {
		t.result.record(step, Unsettled, "switched off")
		return
	}
	matters := t.model.Cache.Lifetime > 0 || t.model.Price.CacheRead > 0
	if matters && answer.Usage.CacheRead == 0 && answer.Usage.Input() > 0 && timespan.Wait(ctx, pause) {
		if again, err := t.send(ctx); err == nil {
			answer = again
		}
	}
	switch usage := answer.Usage; {
	case usage.CacheRead > 0:
		t.result.record(step, Passed, fmt.Sprintf("%d%% read", 100*usage.CacheRead/usage.Input()))
	case usage.Input() == 0:
		t.result.record(step, Unsettled, "the server reports no usage")
	case !matters:
		t.result.record(step, Unsettled, "no hit was reported")
	default:
		t.result.record(step, Failed, "")
		t.add(Costly, t.result.Subject,
			"read nothing from its cache when a request was repeated, so a turn may pay in full for its history",
			"run this again, since some caches miss at times; if it lasts, call the provider without a proxy. See `chela docs caching`")
	}
}
