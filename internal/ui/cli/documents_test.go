package cli_test

import (
	"os"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/chela-agent/chela/internal/base/document/documenttest"
)

func init() {
	// "document pdf|docx FILE TEXT..." writes a document with a page, or a paragraph, for each text.
	commands["document"] = func(ts *testscript.TestScript, _ bool, args []string) {
		data := documenttest.Word(args[2:]...)
		if args[0] == "pdf" {
			var file documenttest.PDF
			for _, text := range args[2:] {
				file.Pages = append(file.Pages, documenttest.Text(72, 72, text))
			}
			data = file.Bytes()
		}
		ts.Check(os.WriteFile(ts.MkAbs(args[1]), data, 0o600))
	}
}
