package tokens_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/base/tokenizer"
	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/internal/testutil/property"
)

func TestEstimateIsNearTheTokenizer(t *testing.T) {
	for kind, sample := range map[string]string{
		"English":  "Remind me to water the plants on Thursday, unless it has rained. Keep the answer short.\n",
		"German":   "Erinnere mich am Donnerstag daran, die Pflanzen zu gießen, falls es nicht geregnet hat.\n",
		"Russian":  "Напомни мне в четверг полить цветы, если не будет дождя. Отвечай коротко.\n",
		"Japanese": "雨が降らなければ、木曜日に植物に水をやるように教えてください。返事は短くしてください。\n",
		"Markdown": "## Rules\n\n- **Never** share `USER.md`.\n- Call +34 600 123 456 before 09:30.\n\n",
		"Go": "func (s *Store) Close() error {\n\tif err := s.db.Close(); err != nil {\n" +
			"\t\treturn fmt.Errorf(\"close: %w\", err)\n\t}\n\treturn nil\n}\n",
		"JSON":   `{"id":48213,"name":"parcel","tags":["home","urgent"],"at":"2027-01-11T07:15:00Z"},`,
		"base64": "q8Zr1LmXc0Vb7TtYw2Ke9PaGh4UuNs6DjFi3RoAxE5yWlB+QzCv/HkMgJnOpSd",
	} {
		text := strings.Repeat(sample, 20)
		if ratio := float64(tokens.Estimate(text)) / float64(tokenizer.Count(text)); ratio < 0.8 || ratio > 1.3 {
			t.Errorf("%s: the estimate is %.2f times the count", kind, ratio)
		}
	}
}

func TestPrefixFitsAndIsWhole(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		text, limit := rapid.String().Draw(t, "text"), rapid.IntRange(0, 30).Draw(t, "limit")
		prefix := tokens.Prefix(text, limit)
		if tokens.Estimate(prefix) > limit || !utf8.ValidString(prefix) || (prefix == text) != (tokens.Estimate(text) <= limit) {
			t.Fatalf("Prefix = %q", prefix)
		}
	})
}
