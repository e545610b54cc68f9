package bridgetest_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chela-agent/chela/bridge/bridgetest"
	"github.com/chela-agent/chela/internal/base/atomicfile"
	"github.com/chela-agent/chela/internal/testutil/testenv"
)

func TestTheManualsExampleInPythonPasses(t *testing.T) {
	testenv.Need(t, "python3")
	folder, said := t.TempDir(), 0
	bridgetest.Run(t, bridgetest.Subject{
		Command:  []string{"python3", "../../examples/bridge/notes.py"},
		Settings: map[string]string{"folder": folder},
		Say: func(_ context.Context, text string) error {
			said++
			return atomicfile.Write(filepath.Join(folder, "in", fmt.Sprintf("%03d.txt", said)), []byte(text))
		},
		Seen: func(context.Context) (texts []string, err error) {
			replies, err := filepath.Glob(filepath.Join(folder, "out", "*"))
			for _, reply := range replies {
				text, err := os.ReadFile(reply)
				if err != nil {
					return nil, err
				}
				texts = append(texts, string(text))
			}
			return texts, err
		},
	})
}
