package catalog

import (
	"slices"
	"strings"
)

// Name reduces the spellings of a model's id to one: "anthropic/claude-haiku-4.5:nitro", "claude-haiku-4-5-20251001"
// and "us.anthropic.claude-haiku-4-5-20251001-v1:0" are all "claude-haiku-4-5".
func Name(id string) string {
	id, _, _ = strings.Cut(strings.ToLower(id[strings.LastIndexByte(id, '/')+1:]), ":")
	words := strings.FieldsFunc(withoutBedrockAffixes(id), func(r rune) bool { return r == '-' || r == '.' })
	end := slices.IndexFunc(words, func(w string) bool {
		return w == "preview" || w == "latest" || strings.HasPrefix(w, "20") && (len(w) == 4 || len(w) == 8)
	})
	if end >= 0 {
		words = words[:end]
	}
	return strings.Join(words, "-")
}

// withoutBedrockAffixes removes the region and the vendor that Bedrock puts before a name, and the revision that it puts after.
// They are told from a name such as "gpt-5.4" by having no digit before their dot.
func withoutBedrockAffixes(id string) string {
	name := id
	for {
		prefix, rest, dotted := strings.Cut(name, ".")
		if !dotted || prefix != "ai21" && strings.ContainsAny(prefix, "0123456789") {
			break
		}
		if prefix == "deepseek" { // Its names are only "r1", "v3.2" and so on.
			return strings.TrimSuffix(name, "-v1")
		}
		name = rest
	}
	if name == id {
		return id
	}
	return strings.TrimSuffix(name, "-v1")
}
