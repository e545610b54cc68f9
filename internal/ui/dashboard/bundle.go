package dashboard

import (
	"fmt"
	"regexp"
	"strings"
)

// bundleScripts joins a module and all that it imports into one script. Each request costs a browser more than the few
// kilobytes of a module do, and a phone a round trip as well.
//
// Each module becomes a function, which runs after those that it imports and returns its exports. So the page's modules keep to
// `import { a, b } from "./name.js";` on one line, export only constants, classes and functions, and have no cycles.
// Any other form makes the script fail as it loads.
func bundleScripts(entry string, source func(name string) string) string {
	imports := regexp.MustCompile(`^import (\{[\w ,]+\}) from "\./([\w-]+\.js)";`)
	exports := regexp.MustCompile(`^export (?:const|class|function|async function) (\w+)`)
	var bundle strings.Builder
	bundle.WriteString("const modules = {};\n")
	added := map[string]bool{}
	var add func(name string)
	add = func(name string) {
		if added[name] {
			return
		}
		added[name] = true
		var body strings.Builder
		var exported []string
		for line := range strings.Lines(source(name)) {
			if match := imports.FindStringSubmatch(line); match != nil {
				add(match[2])
				line = fmt.Sprintf("const %s = modules[%q];\n", match[1], match[2])
			} else if match := exports.FindStringSubmatch(line); match != nil {
				exported = append(exported, match[1])
				line = strings.TrimPrefix(line, "export ")
			}
			body.WriteString(line)
		}
		fmt.Fprintf(&bundle, "modules[%q] = (function () {\n%sreturn { %s };\n})();\n", name, &body, strings.Join(exported, ", "))
	}
	add(entry)
	return bundle.String()
}
