package window_test

import (
	"testing"

	"github.com/chela-agent/chela/window"
)

func TestSparedIsWhatTheSameConversationHasMoreWithoutFolds(t *testing.T) {
	folding, carrying := newChat(t), newChat(t)
	carrying.d.NoFolding = true
	for day := range 5 {
		folding.days(1)
		carrying.days(1)
		spared, more := folding.w.State.Fold.Spared, window.Estimate(carrying.last)-window.Estimate(folding.last)
		if spared < more*99/100 || spared > more*101/100 || day == 4 && spared == 0 {
			t.Errorf("on day %d, %d tokens count as spared, and %d are", day+1, spared, more)
		}
	}
}

func TestNothingIsSparedBeyondAFullWindow(t *testing.T) {
	c := newChat(t)
	c.d.Budget.Window = 32_000
	most := 0
	for range 12 {
		c.days(1)
		most = max(most, c.w.State.Fold.Spared)
		if size := window.Estimate(c.last) + c.w.State.Fold.Spared; size > 32_000 {
			t.Fatalf("without folds, a request is said to have had %d tokens", size)
		}
	}
	if most == 0 {
		t.Error("nothing was ever spared")
	}
}
