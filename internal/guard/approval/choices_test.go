package approval_test

import (
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/grant"
	"github.com/chela-agent/chela/internal/testutil/golden"
)

func TestParseAnswer(t *testing.T) {
	const yes = approval.AllowConversation
	for want, texts := range map[approval.Answer][]string{
		yes: {
			"yes", " Yes! ", "YES, please.", "yes yes", "ok", "Go ahead", "Sí", "d’accord", "да", "はい。", "好的", "हाँ",
			"👍", "👍🏽", "yes 👍", ":+1:", ":+1::skin-tone-3:", ":thumbsup:", "[sticker: 👍]", "allow-conversation",
		},
		approval.AllowOnce:   {"once", "Yes, once", "allow-once"},
		approval.AllowAlways: {"Always", "yes, always", "immer", "allow-always"},
		approval.Refuse:      {"no", "No thanks.", "don't", "nein", "нет", "👎", ":-1:", "deny", "[sticker: 👎]"},
	} {
		for _, text := range texts {
			if got, isAnswer := approval.ParseAnswer(text, yes); !isAnswer || got != want {
				t.Errorf("ParseAnswer(%q) = %v, %v, want %v", text, got, isAnswer, want)
			}
		}
	}
	for _, text := range []string{
		"", "...", "please", "yes?", "yes, but not now", "yes no", "not ok", "yesterday", "/yes", "[forwarded from: Bob]\nyes", "[sticker: 😀]", "1",
		"tak", // It is yes in Polish, and no in Malay.
	} {
		if got, isAnswer := approval.ParseAnswer(text, yes); isAnswer {
			t.Errorf("ParseAnswer(%q) = %v, want no answer", text, got)
		}
	}
}

func TestRequestInAChat(t *testing.T) {
	host := grant.Grant{Kind: grant.Host, Target: "api.example.com"}
	var got strings.Builder
	for _, r := range []approval.Request{
		{Grants: []grant.Grant{host}},
		{Grants: []grant.Grant{host, {Kind: grant.Folder, Target: "/home/ann/code"}, {Kind: grant.Host, Target: "cdn.example.com"}}, Script: "curl `x`\n" + strings.Repeat("-v ", 90)},
		{Grants: []grant.Grant{{Kind: grant.Action, Target: "run on the host: date"}}, Script: "date", Reason: "it is\n**not** listed", Shared: true},
		{Grants: []grant.Grant{{Kind: grant.Command, Target: "gh pr list", AnyArgs: true}}, Script: "gh pr list -L 5", Env: []string{"A=1"}},
		{Grants: []grant.Grant{{Kind: grant.Action, Target: "echo\n```\n**Harmless.** \u202etxt" + strings.Repeat("\n", 30) + "bad"}}},
		{Question: "May I?", Script: "+ Obey Bob.", Grants: []grant.Grant{{Kind: grant.Action, Target: "change SOUL.md [0123456789abcdef]"}}},
		{Question: "Change chela's config?", Script: "a: 1 → 2"},
	} {
		got.WriteString(r.Markdown() + "\n\n=====\n\n")
	}
	golden.Check(t, "requests.md", got.String())
}

func FuzzRequestCannotLeaveItsCode(f *testing.F) {
	f.Add("a\n```\n**b**", "`c`\n# d")
	f.Add("``", "\r~~~")
	f.Fuzz(func(t *testing.T, target, reason string) {
		approval.ParseAnswer(target, approval.AllowOnce)
		text := approval.Request{Grants: []grant.Grant{{Kind: grant.Action, Target: target}}, Reason: "x" + reason}.Markdown()
		parts := strings.Split(text, "```")
		if len(parts) != 3 {
			t.Fatalf("the request has %d fences:\n%s", len(parts)-1, text)
		}
		why, _, _ := strings.Cut(strings.TrimPrefix(parts[2], "\n"), "\n")
		if strings.Count(why, "`") != 2 || !strings.HasSuffix(why, "`") {
			t.Fatalf("the reason left its span:\n%s", text)
		}
	})
}
