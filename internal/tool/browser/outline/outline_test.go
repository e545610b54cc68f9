package outline

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// These are what a browser sends for <label><input type=checkbox checked hidden>Gift</label>, and a link that holds itself.
const (
	sampleTree = `[{"nodeId":"1","backendDOMNodeId":1,"childIds":["4","5"]},
		{"nodeId":"4","backendDOMNodeId":4,"role":{"value":"StaticText"},"name":{"value":"Gift"}},
		{"nodeId":"5","backendDOMNodeId":5,"role":{"value":"link"},"name":{"value":"Home"},"childIds":["5"]}]`
	sampleCapture = `{"strings":["#document","LABEL","INPUT","#text","A","type","checkbox","inline","auto","visible","Gift"],
		"documents":[{"nodes":{"backendNodeId":[1,2,3,4,5],"parentIndex":[-1,0,1,1,0],"nodeName":[0,1,2,3,4],
		"attributes":[[],[],[5,6],[],[]],"inputChecked":{"index":[2]}},
		"layout":{"nodeIndex":[1,3],"styles":[[7,8,9],[7,8,9]],"text":[-1,10]}}]}`
)

func outlineOf(tree, capture string, o Options) []string {
	doc := &Document{Ref: func(id NodeID) string { return fmt.Sprint("e", id) }, Frame: func(NodeID) *Document { return nil }}
	var c Capture
	if json.Unmarshal([]byte(tree), &doc.Nodes) != nil || json.Unmarshal([]byte(capture), &c) != nil {
		return nil
	}
	doc.Layout = NewLayout(c)
	return Write(doc, o)
}

func TestAMalformedPageIsOutlinedAsFarAsItGoes(t *testing.T) {
	for capture, want := range map[string]string{
		sampleCapture: "[e2 checkbox checked] Gift[e5 Home]",
		strings.Replace(sampleCapture, "[-1,0,1,1,0]", "[-1,2,1,1,0]", 1): "Gift[e5 Home]",
		strings.Replace(sampleCapture, `"index":[2]`, `"index":[9]`, 1):   "Gift[e5 Home]",
	} {
		if got := outlineOf(sampleTree, capture, Options{}); !slices.Equal(got, []string{want}) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzOutline(f *testing.F) {
	f.Add(sampleTree, sampleCapture, false, int64(0))
	f.Add(strings.Replace(sampleTree, `"link"`, `"dialog"`, 1), sampleCapture, true, int64(2))
	f.Fuzz(func(t *testing.T, tree, capture string, controlsOnly bool, within int64) {
		for _, line := range outlineOf(tree, capture, Options{ControlsOnly: controlsOnly, Within: NodeID(within)}) {
			if line == "" || strings.Contains(line, "\n") {
				t.Errorf("%q is not one line", line)
			}
		}
	})
}

func FuzzChanges(f *testing.F) {
	f.Add("# Cart\n[e1 button: Add]\nEmpty", "# Cart\n[e1 button: Added]\n[e")
	f.Fuzz(func(t *testing.T, before, after string) {
		old, now := strings.Split(before, "\n"), strings.Split(after, "\n")
		changes := Changes(old, now)
		for _, line := range now {
			if !slices.Contains(old, line) && !slices.Contains(changes, "+ "+line) {
				t.Errorf("%q is new, and is not in %q", line, changes)
			}
		}
		if same := Changes(now, now); len(same) > 0 {
			t.Errorf("nothing changed, and it reports %q", same)
		}
	})
}
