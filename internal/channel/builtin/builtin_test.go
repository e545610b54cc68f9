package builtin_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/channel/builtin"
)

func TestOnlyItsFolderAndTheListNameAService(t *testing.T) {
	services := builtin.Services()
	anyName := regexp.MustCompile(`(?i)\b(` + strings.Join(services.Names(), "|") + `)\b`)
	// Help may give a session key as an example, and OpenClaw has a key for a feature that chela lacks, and folders for its own channels.
	allowed := regexp.MustCompile(`agent:main:\w+:|channels\.\w+\.voice|(?s:openClawState = .*?\))`)

	internal := os.DirFS("../..")
	err := fs.WalkDir(internal, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		folder, inChannel := strings.CutPrefix(name, "channel/")
		// A PDF's pages have a matrix of another kind.
		if entry.Name() == "testdata" || name == "base/document/pdf" || inChannel && (folder == "builtin" || services.Has(folder)) {
			return fs.SkipDir
		}
		isSource := path.Ext(name) == ".go" || path.Ext(name) == ".js"
		if !isSource || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		source, err := fs.ReadFile(internal, name)
		if found := anyName.Find(allowed.ReplaceAll(source, nil)); found != nil {
			t.Errorf("%s names %s; put what it needs to know in channel.Service", name, found)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
