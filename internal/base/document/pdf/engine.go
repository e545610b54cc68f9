package pdf

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	_ "unsafe" // for go:linkname

	_ "github.com/klippa-app/go-pdfium/webassembly" // It brings the module in.
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
)

// module is PDFium as WebAssembly. go-pdfium exports it only behind its own API of some 500 methods, which the
// linker cannot prune and which would add 2 MB to the memory of every chela process. This package calls 40 functions.
//
//go:linkname module github.com/klippa-app/go-pdfium/internal/pdfium_wasm.Module
var module []byte

const (
	maxMemoryPages = 384 << 20 >> 16
	// scratchBytes is the size of the buffer through which PDFium returns numbers and strings.
	scratchBytes = 16 << 10
)

// errTrapped is how PDFium stops when it cannot allocate, or finds its own state broken.
var errTrapped = errors.New("the PDF is damaged, or expands to more than can be held in memory")

// An engine is a running PDFium. It can reach no file, socket or clock.
// After a call has failed, err is set and every call returns zero.
type engine struct {
	runtime   wazero.Runtime
	instance  api.Module
	functions map[string]api.Function
	stack     [8]uint64
	scratch   uint64
	err       error
}

// startInterpreted takes a third of a second, and gives an engine that is some fifty times slower than a compiled one.
func startInterpreted() (*engine, error) { return start(wazero.NewRuntimeConfigInterpreter()) }

// startCompiled takes seconds, or a twentieth of one if the cache holds the code.
func startCompiled(cache codeCache) (*engine, error) {
	if cache == "" {
		return start(wazero.NewRuntimeConfig())
	}
	cache.dropOtherVersions()
	stored, err := wazero.NewCompilationCacheWithDir(cache.dir())
	if err != nil {
		return startCompiled("") // A folder that cannot be written only costs time.
	}
	e, err := start(wazero.NewRuntimeConfig().WithCompilationCache(stored))
	if err != nil { // The cache is damaged, or the disk is full.
		_ = os.RemoveAll(cache.dir())
		return startCompiled("")
	}
	return e, nil
}

func start(config wazero.RuntimeConfig) (*engine, error) {
	ctx := experimental.WithCompilationWorkers(context.Background(), min(runtime.GOMAXPROCS(0), 4))
	config = config.WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(maxMemoryPages).WithDebugInfoEnabled(false)
	e := &engine{runtime: wazero.NewRuntimeWithConfig(ctx, config), functions: map[string]api.Function{}}
	if err := e.instantiate(ctx); err != nil {
		return nil, fmt.Errorf("cannot start the PDF reader: %w", err)
	}
	e.call("FPDF_InitLibrary")
	e.scratch = e.call("malloc", scratchBytes)
	return e, e.err
}

func (e *engine) instantiate(ctx context.Context) error {
	compiled, err := e.runtime.CompileModule(ctx, module)
	if err != nil {
		return err
	}
	if _, err := wasi_snapshot_preview1.Instantiate(ctx, e.runtime); err != nil {
		return err
	}
	callbacks := e.runtime.NewHostModuleBuilder("env")
	ignore := api.GoFunc(func(_ context.Context, stack []uint64) { clear(stack) }) // Reading registers no callback.
	for _, imported := range compiled.ImportedFunctions() {
		if from, name, _ := imported.Import(); from == "env" {
			callbacks.NewFunctionBuilder().WithGoFunction(ignore, imported.ParamTypes(), imported.ResultTypes()).Export(name)
		}
	}
	if _, err := callbacks.Instantiate(ctx); err != nil {
		return err
	}
	e.instance, err = e.runtime.InstantiateModule(ctx, compiled, wazero.NewModuleConfig().WithStartFunctions("_initialize"))
	return err
}

func (e *engine) close() { _ = e.runtime.Close(context.Background()) }

// call calls a function of PDFium's C API, and returns the 32 bits of its result.
func (e *engine) call(name string, args ...uint64) uint64 {
	if e.err != nil {
		return 0
	}
	function := e.functions[name]
	if function == nil {
		function = e.instance.ExportedFunction(name)
		e.functions[name] = function
	}
	copy(e.stack[:], args)
	if err := function.CallWithStack(context.Background(), e.stack[:]); err != nil {
		e.err = errTrapped
		return 0
	}
	return uint64(uint32(e.stack[0]))
}

func (e *engine) callInt(name string, args ...uint64) int { return int(int32(e.call(name, args...))) }

func (e *engine) callFloat(name string, args ...uint64) float64 {
	return float64(api.DecodeF32(e.call(name, args...)))
}

// callString calls a function that takes a buffer and its size after args, and fills it with UTF-16.
func (e *engine) callString(name string, args ...uint64) string {
	size := e.call(name, append(args, e.scratch, scratchBytes)...)
	buffer := e.scratch
	if size > scratchBytes {
		buffer = e.allocate(size)
		defer e.call("free", buffer)
		e.call(name, append(args, buffer, size)...)
	}
	data := e.bytes(buffer, size)
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(data[2*i:])
	}
	return strings.TrimRight(string(utf16.Decode(units)), "\x00")
}

func (e *engine) allocate(size uint64) uint64 {
	address := e.call("malloc", size)
	if address == 0 {
		e.err = errTrapped
	}
	return address
}

// put copies data, and a NUL after it, into the engine's memory.
func (e *engine) put(data []byte) uint64 {
	size := uint64(len(data))
	address := e.allocate(size + 1)
	if target := e.bytes(address, size+1); target != nil {
		target[copy(target, data)] = 0
	}
	return address
}

// bytes returns a view of the engine's memory, which holds until the next call.
func (e *engine) bytes(address, size uint64) []byte {
	if e.err != nil {
		return nil
	}
	view, _ := e.instance.Memory().Read(uint32(address), uint32(size))
	return view
}

// float returns a C float of the scratch buffer, by its index.
func (e *engine) float(index uint64) float64 {
	value, _ := e.instance.Memory().ReadFloat32Le(uint32(e.scratch + 4*index))
	return finite(float64(value))
}

// double returns a C double of the scratch buffer, by its index.
func (e *engine) double(index uint64) float64 {
	value, _ := e.instance.Memory().ReadFloat64Le(uint32(e.scratch + 8*index))
	return finite(value)
}

func finite(value float64) float64 {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return 0
	}
	return value
}

// A codeCache is a folder that keeps PDFium's machine code between runs. It is empty if there is none.
type codeCache string

const cachePrefix = "pdfium-"

// dir is named after the module's size, which tells versions apart well enough: wazero checks the hash itself.
func (c codeCache) dir() string {
	return filepath.Join(string(c), cachePrefix+strconv.Itoa(len(module)))
}

func (c codeCache) isFilled() bool {
	if c == "" {
		return false
	}
	versions, _ := os.ReadDir(c.dir())
	return slices.ContainsFunc(versions, func(version os.DirEntry) bool {
		files, _ := os.ReadDir(filepath.Join(c.dir(), version.Name()))
		return slices.ContainsFunc(files, func(file os.DirEntry) bool { return filepath.Ext(file.Name()) != ".tmp" })
	})
}

func (c codeCache) dropOtherVersions() {
	entries, _ := os.ReadDir(string(c))
	for _, entry := range entries {
		path := filepath.Join(string(c), entry.Name())
		if strings.HasPrefix(entry.Name(), cachePrefix) && path != c.dir() {
			_ = os.RemoveAll(path) // It only takes up room.
		}
	}
}
