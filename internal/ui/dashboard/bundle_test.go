package dashboard

import (
	"io/fs"
	"path"
	"regexp"
	"strings"
	"testing"
)

func TestABundleHasEachModuleOnceAfterThoseThatItImports(t *testing.T) {
	modules := map[string]string{
		"app.js":  "import { view } from \"./view.js\";\nimport { a, B } from \"./base.js\";\nview(a, B);\n",
		"view.js": "import { a } from \"./base.js\";\nexport async function view() {}\n",
		"base.js": "export const a = 1;\nconst hidden = \"export const c\";\nexport class B {}\n",
	}
	const want = `const modules = {};
modules["base.js"] = (function () {
const a = 1;
const hidden = "export const c";
class B {}
return { a, B };
})();
modules["view.js"] = (function () {
const { a } = modules["base.js"];
async function view() {}
return { view };
})();
modules["app.js"] = (function () {
const { view } = modules["view.js"];
const { a, B } = modules["base.js"];
view(a, B);
return {  };
})();
`
	if got := bundleScripts("app.js", func(name string) string { return modules[name] }); got != want {
		t.Errorf("the bundle is\n%s", got)
	}
}

func TestEveryModuleOfThePageIsBundled(t *testing.T) {
	bundle := bundleScripts("app.js", source)
	if left := regexp.MustCompile(`(?m)^(import|export)\b.*`).FindAllString(bundle, -1); left != nil {
		t.Errorf("these are in a form that the bundle cannot take: %q", left)
	}
	names, _ := fs.Glob(files, "page/*.js")
	for _, name := range names {
		if !strings.Contains(bundle, `modules["`+path.Base(name)+`"] = `) {
			t.Errorf("nothing imports %s", name)
		}
	}
}
