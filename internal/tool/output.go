package tool

import (
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/base/tokens"
)

// Clip fits a text that cannot be paged, and says what was lost.
func Clip(text string, room int) string {
	if shown := Fit(text, room); shown != text {
		return fmt.Sprintf("%s\n[cut: the first %d of %d bytes]", shown, len(shown), len(text))
	}
	return text
}

// Fit returns as much of the start of text as one result may hold.
func Fit(text string, room int) string {
	if len(text) > maxPageBytes {
		text = strings.ToValidUTF8(text[:maxPageBytes], "")
	}
	return tokens.Prefix(text, room)
}

// Ends keeps the start of a long text, and more of its end.
func Ends(text string, room int) string { return OutputEnds(process.Output{End: text}, room) }

// OutputEnds keeps the start of long output, and more of its end, where errors
// are. Its count of what is left out includes what the job did not keep.
func OutputEnds(output process.Output, room int) string {
	kept := output.Start + output.End
	fits := len(Fit(kept, room))
	if fits == len(kept) {
		return output.String()
	}
	head, tail := kept[:fits/3], kept[len(kept)-fits*2/3:]
	if output.Dropped > 0 { // Neither end may reach across the gap.
		head, tail = head[:min(len(head), len(output.Start))], tail[max(0, len(tail)-len(output.End)):]
	}
	head, tail = strings.ToValidUTF8(head, ""), strings.ToValidUTF8(tail, "")
	for tokens.Estimate(tail) > room { // the end may be denser than the start
		tail = strings.ToValidUTF8(tail[len(tail)/2+1:], "")
	}
	leftOut := output.Dropped + int64(len(kept)-len(head)-len(tail))
	return fmt.Sprintf("%s\n[truncated: %d bytes of output left out]\n%s", head, leftOut, tail)
}
