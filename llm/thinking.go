package llm

import (
	"fmt"
	"slices"
	"strings"
)

// ParseThinking reads a thinking level as a user types it.
func ParseThinking(text string) (Thinking, error) {
	levels := []Thinking{ThinkOff, ThinkMinimal, ThinkLow, ThinkMedium, ThinkHigh, ThinkXHigh, ThinkMax, ThinkAdaptive}
	if level := Thinking(strings.ToLower(text)); slices.Contains(levels, level) {
		return level, nil
	}
	return "", fmt.Errorf("%.40q is not a thinking level; use one of %v", text, levels)
}
