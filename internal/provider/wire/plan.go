package wire

import (
	"net/http"

	"github.com/chela-agent/chela/llm"
)

// ClaudePlanTerms says why the token of a Claude plan is no way to pay for chela, and ClaudePlanFix what is.
const (
	ClaudePlanTerms = "Anthropic's terms reserve a Claude plan's token for its own programs, and chela does not pose as one of them"
	ClaudePlanFix   = "set ANTHROPIC_API_KEY to a key from https://platform.claude.com/settings/keys"
)

// ChatGPTUsagePage shows what a ChatGPT plan has left, and the limit of each app.
const ChatGPTUsagePage = "https://chatgpt.com/settings/usage"

// explainPlan classifies a failure that comes from paying with a plan. It returns nil for any other.
func (e Explainer) explainPlan(f *Fault) *llm.Error {
	refused := f.badKey() || f.status == http.StatusForbidden
	switch {
	case e.sent.claudePlan && (refused || f.mentions("oauth", "claude code", "extra usage", "third-party")):
		return failure(llm.Denied, "%s refused the token from %s (%s); %s", e.where(), e.sent.keySource, ClaudePlanTerms, ClaudePlanFix)
	case !e.has(ChatGPTPlan):
		return nil
	case f.mentions("subscription_sharing_usage_limit_exceeded"):
		return failure(llm.Denied, "the ChatGPT plan's allowance, or chela's share of it, is used up for now; wait, or see %s",
			ChatGPTUsagePage)
	case f.mentions("subscription_sharing_user_not_eligible"):
		return failure(llm.Denied, "OpenAI does not let this ChatGPT account pay for other apps, which takes a Plus or Pro plan; "+
			"run `chela login openai --new-account`, or use an API key")
	case f.mentions("subscription_sharing_unsupported_capability"):
		// No other request would fare better, so this must not be taken for a fault of the message.
		return failure(llm.Denied, "a ChatGPT plan does not take something in the request (%s); "+
			"remove any params of the model, or use an API key", e.quote(f.message))
	case f.badKey() || f.mentions("subscription_sharing_invalid_user", "chatpass_v2_"):
		return failure(llm.Denied, "OpenAI refused the ChatGPT sign-in; run `chela login openai`")
	}
	return nil
}
