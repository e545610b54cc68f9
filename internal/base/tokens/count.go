package tokens

import "github.com/chela-agent/chela/internal/base/tokenizer"

// Count forwards to [tokenizer.Count].
func Count(text string) int { return tokenizer.Count(text) }
