package tool

import (
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/base/tokens"
)

// Clip truncates a text that cannot be paged to maxTokens, and says how much was cut.
func Clip(text string, maxTokens int) string {
	if shown := Fit(text, maxTokens); shown != text {
		return fmt.Sprintf("%s\n[cut: the first %d of %d bytes]", shown, len(shown), len(text))
	}
	return text
}

// Fit returns as much of the start of text as one result may hold.
func Fit(text string, maxTokens int) string {
	if len(text) > maxPageBytes {
		text = strings.ToValidUTF8(text[:maxPageBytes], "")
	}
	return tokens.Prefix(text, maxTokens)
}

// Ends truncates a long text in the middle, keeping more of its end than of its start.
func Ends(text string, maxTokens int) string { return OutputEnds(process.Output{End: text}, maxTokens) }

// OutputEnds keeps the start of long output, and more of its end, where errors
// are. Its count of what is left out includes what the job did not keep.
func OutputEnds(output process.Output, maxTokens int) string {
	kept := output.Start + output.End
	fits := len(Fit(kept, maxTokens))
	if fits == len(kept) {
		return output.String()
	}
	head, tail := kept[:fits/3], kept[len(kept)-fits*2/3:]
	if output.Dropped > 0 { // Neither end may reach across the gap.
		head, tail = head[:min(len(head), len(output.Start))], tail[max(0, len(tail)-len(output.End)):]
	}
	head, tail = strings.ToValidUTF8(head, ""), strings.ToValidUTF8(tail, "")
	for tokens.Estimate(tail) > maxTokens { // the end may be denser than the start
		tail = strings.ToValidUTF8(tail[len(tail)/2+1:], "")
	}
	leftOut := output.Dropped + int64(len(kept)-len(head)-len(tail))
	return fmt.Sprintf("%s\n[truncated: %d bytes of output left out]\n%s", head, leftOut, tail)
}
