// Command chela runs a personal assistant, and shows exactly what its model sees.
package main

import (
	"os"
	"runtime"
	"runtime/debug"
	_ "time/tzdata" // for hosts, such as containers, that have no zone files

	"github.com/chela-agent/chela/internal/app"
)

func main() {
	delayFirstCollection()
	os.Exit(app.Main())
}

// delayFirstCollection lets the heap reach 12 MB, not 4, before the first
// garbage collection. Most commands are over by then.
func delayFirstCollection() {
	usual := debug.SetGCPercent(300)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
