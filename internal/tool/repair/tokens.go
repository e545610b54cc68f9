package repair

import "strings"

// A Token is a control token of a chat template, which a server should have taken out of the text.
type Token struct {
	Length int // in bytes, with the name of the role or channel that it introduces; zero if there is no token
	Effect Effect
}

// An Effect is what a token says of the text after it.
type Effect int

// The effects.
const (
	NoEffect      Effect = iota
	StartsThought        // what follows is reasoning
	EndsThought          // what follows is not
)

// maxTokenBytes bounds the look ahead for a token.
const maxTokenBytes = 96

// ReadToken returns the control token with which a text starts. If more text may come, and would settle whether there is one,
// it reports that it must wait.
func ReadToken(text string, last bool) (token Token, wait bool) {
	s := scanner{text: text[:min(len(text), maxTokenBytes)]}
	if effect, found := s.token(); found {
		token = Token{s.at, effect}
	}
	return token, s.short && !last && len(text) < maxTokenBytes
}

func hasToken(text string) bool {
	for at := range len(text) {
		if token, _ := ReadToken(text[at:], true); token.Length > 0 {
			return true
		}
	}
	return false
}

// minimaxPrefix stands before each tag of MiniMax M3.
const minimaxPrefix = "]<]minimax[>["

func (s *scanner) token() (Effect, bool) {
	switch {
	case s.take("<|channel|>analysis<|message|>", "<|channel>thought", "[THINK]", "<|START_THINKING|>"):
		return StartsThought, true
	case s.take("<|channel|>final", "<|channel|>commentary", "<|end|>", "<channel|>", "[/THINK]", "<|END_THINKING|>"):
		return EndsThought, true
	case s.take("<|im_start|>", "<|start|>", "<|start_header_id|>", "<start_of_turn>", "<|turn>"):
		s.try(func() bool { return s.take("assistant", "model", "user", "system") && s.has("\n", "<") })
		return NoEffect, true
	case s.take("<end_of_turn>", "<turn|>", "<tool_call|>", "<eos>", "<bos>", "[INST]", "[/INST]", "[TOOL_CALLS]", "[e~[", minimaxPrefix):
		return NoEffect, true
	}
	return NoEffect, s.try(s.barredToken) || s.try(func() bool { return s.take("<") && s.dsmlTag() })
}

// barredToken consumes a token such as <|im_end|> or <｜end▁of▁sentence｜>.
func (s *scanner) barredToken() bool {
	if s.take("<|") {
		return s.takeWhile(func(b byte) bool { return isWordByte(b) || b == '/' }) != "" && s.take("|>")
	}
	if !s.take("<｜") {
		return false
	}
	for s.takeWhile(isWordByte) != "" {
		if !s.take("▁", " ") {
			break
		}
	}
	return s.take("｜>")
}

// dsmlTag consumes what follows the "<" of one of DeepSeek's tags, if that has no attributes.
func (s *scanner) dsmlTag() bool {
	s.take("/")
	return s.dsmlPrefix() && s.takeWhile(isWordByte) != "" && s.take(">")
}

// dsmlPrefix consumes ｜DSML｜, whose bars servers double, narrow and space out.
func (s *scanner) dsmlPrefix() bool {
	return s.try(func() bool {
		if !s.take("|", "｜") {
			return false
		}
		s.takeAll("|", "｜", " ")
		found := s.take("DSML")
		s.takeAll("|", "｜", " ")
		return found
	})
}

// skipTokens consumes white space and control tokens.
func (s *scanner) skipTokens() {
	for more := true; more; {
		s.skipSpace()
		_, more = s.token()
		more = more || s.take("</s>")
	}
}

// StrayEnding reports whether a message's last text is nothing but closing tags that a server has left over from a call, or </s>.
// They are ordinary tags if the text before them opens one. Wait is as for [ReadToken].
func StrayEnding(before, text string, last bool) (stray, wait bool) {
	if len(text) > maxTokenBytes {
		return false, false
	}
	s := scanner{text: text}
	for s.take("</s>", "</tool_call>", "</tool_calls>", "</function_calls>", "</function>",
		"</invoke>", "</parameter>", "</minimax:tool_call>") {
		s.skipSpace()
	}
	if s.short && !last {
		return false, true
	}
	if s.at < len(text) {
		return false, false
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(text, "</"), ">")
	return !strings.Contains(before, "<"+name), false
}
