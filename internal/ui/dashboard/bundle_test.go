package dashboard

import (
	"io/fs"
	"path"
	"strings"
	"testing"
)

func TestEveryModuleOfThePageIsBundled(t *testing.T) {
	bundle := bundleScripts()
	names, _ := fs.Glob(files, "page/*.js")
	for _, name := range names {
		if !strings.Contains(bundle, "// page:"+path.Base(name)+"\n") {
			t.Errorf("the bundle lacks %s; it begins %.200q", name, bundle)
		}
	}
}
