package attachments

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

var start = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

type zeros struct{}

func (zeros) Read(p []byte) (int, error) { clear(p); return len(p), nil }

// sized returns a file whose size is not known beforehand.
func sized(id string, size int64) Incoming {
	return Incoming{ID: id, Name: id, Limit: 1 << 40, Fetch: func(w io.Writer) error {
		_, err := io.CopyN(w, zeros{}, size)
		return err
	}}
}

func fromAGuest(in Incoming) Incoming {
	in.Guest = true
	return in
}

func mustSave(t *testing.T, f Folder, in Incoming, now time.Time) File {
	t.Helper()
	file, err := f.Save(in, now)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func wantKept(t *testing.T, f Folder, want string) {
	t.Helper()
	var names []string
	for _, e := range list(f.root) {
		names = append(names, filepath.Base(children(e.dir)[0]))
	}
	if got := strings.Join(names, " "); got != want {
		t.Errorf("kept %q, want %q", got, want)
	}
	if drafts := children(filepath.Join(f.root, draftsName)); len(drafts) > 0 {
		t.Errorf("drafts are left: %q", drafts)
	}
}

func wantRefusal(t *testing.T, f Folder, in Incoming, now time.Time, want string) {
	t.Helper()
	_, err := f.Save(in, now)
	if refusal, _ := errors.AsType[Refusal](err); !strings.Contains(string(refusal), want) {
		t.Errorf("got %v, want a refusal with %q", err, want)
	}
}

func TestAFileIsStreamedAndFetchedOnce(t *testing.T) {
	f := Of(t.TempDir(), "agent:main:main", false)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	first := mustSave(t, f, sized("film", 32<<20), start)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; first.Size != 32<<20 || used > 1<<20 {
		t.Errorf("saving %d bytes allocated %d", first.Size, used)
	}
	if again := mustSave(t, f, Incoming{ID: "film", Name: "film"}, start); again != first {
		t.Errorf("got %v, want %v", again, first)
	}
	if other := mustSave(t, f, Incoming{Name: "film", Limit: 9, Fetch: sized("", 1).Fetch}, start); other.Path == first.Path {
		t.Error("a file replaced another of its name")
	}
}

func TestAFailureLeavesNothing(t *testing.T) {
	f := Of(t.TempDir(), "agent:main:main", false)
	lying := sized("a", 11)
	lying.Size, lying.Limit = 1, 10
	wantRefusal(t, f, lying, start, "limit of 10 bytes")
	wantRefusal(t, f, Incoming{Size: 11, Limit: 10}, start, "limit of 10 bytes") // It has no Fetch to call.
	broken := Incoming{Limit: 10, Fetch: func(w io.Writer) error {
		_, _ = io.WriteString(w, "half")
		return io.ErrUnexpectedEOF
	}}
	if _, err := f.Save(broken, start); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
	wantKept(t, f, "")
}

func TestQuotas(t *testing.T) {
	const mb = 1 << 20
	state := t.TempDir()
	folder := func(key string) Folder {
		f := Of(state, key, true)
		f.quotas = quotas{owners: 2 * mb, guests: 3 * mb, guestsInFolder: 2 * mb}
		return f
	}
	family, work := folder("family"), folder("work")
	mustSave(t, family, sized("owner1", mb), start)
	mustSave(t, family, fromAGuest(sized("guest1", 2*mb)), start.Add(time.Minute))
	wantRefusal(t, family, fromAGuest(sized("x", 1)), start.Add(time.Hour), "guests' files in this chat may take 2 MiB")
	wantRefusal(t, work, fromAGuest(sized("x", 2*mb)), start.Add(time.Hour), "guests' files may take 3 MiB")
	mustSave(t, family, sized("owner2", mb), start.Add(time.Hour))
	wantRefusal(t, work, sized("x", 1), start.Add(time.Hour), "attachments may take 2 MiB")

	mustSave(t, work, fromAGuest(sized("guest2", 2*mb)), start.Add(2*day))
	wantKept(t, work, "owner1 owner2 guest2")
	mustSave(t, work, sized("owner3", mb), start.Add(3*day))
	wantKept(t, work, "owner2 guest2 owner3")
}

func TestSweep(t *testing.T) {
	state := t.TempDir()
	old, busy := Of(state, "old", false), Of(state, "busy", false)
	mustSave(t, old, sized("a", 1), start)
	mustSave(t, busy, sized("b", 1), start)
	mustSave(t, busy, sized("b", 1), start.Add(20*day))
	draft := filepath.Join(old.root, draftsName, "crashed")
	crashed := time.Now().Add(-2 * day)
	err := errors.Join(os.WriteFile(draft, nil, 0o600), os.Chtimes(draft, crashed, crashed), Sweep(state, start.Add(31*day)))
	if err != nil {
		t.Fatal(err)
	}
	wantKept(t, busy, "b")
	if _, err := os.Stat(old.Path()); err == nil {
		t.Error("an empty folder is left")
	}
}

func TestNamesDocument(t *testing.T) {
	f := Of(filepath.Join(t.TempDir(), ".chela"), "agent:main:main", false)
	own := sized("photo.jpg", 1)
	own.IsOwn = func([]byte) bool { return true }
	guests := fromAGuest(own)
	guests.ID = "another"
	photo, document := mustSave(t, f, own, start).Path, mustSave(t, f, sized("a.pdf", 1), start).Path
	for text, want := range map[string]bool{
		"cp " + photo + " receipts/":       false,
		"cat notes/attachments/a.pdf":      false,
		"cat " + document:                  true,
		"cat " + photo + " " + document:    true,
		"cd " + f.Path() + "; cat */*":     true,
		"grep -r x ~/.chela/attachments":   true,
		mustSave(t, f, guests, start).Path: true,
	} {
		if got := f.NamesDocument(text, ""); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
	if f.NamesDocument("/attachments/o1234/photo.jpg", "/attachments") || !f.NamesDocument("/attachments/d1234/a.pdf", "/attachments") {
		t.Error("a sandbox's paths are misjudged")
	}
}

func TestSafeName(t *testing.T) {
	for name, want := range map[string]string{
		"Invoice March.pdf":               "Invoice_March.pdf",
		"../../SOUL.md":                   "SOUL.md",
		`..\..\a.txt`:                     "a.txt",
		"..":                              "file",
		"":                                "file",
		".env":                            "file.env",
		"-rf $(reboot)`x`;\n[a].sh":       "rf_reboot_x_a.sh",
		"gnp.\u202eexe":                   "gnp._exe",
		"nul.tar.gz":                      "file_nul.tar.gz",
		"请求书 हिन्दी.xlsx":                 "请求书_हिन्दी.xlsx",
		strings.Repeat("é", 300) + ".pdf": strings.Repeat("é", 50) + ".pdf",
	} {
		if got := SafeName(name); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}

func FuzzSafeName(f *testing.F) {
	f.Add("../a b.tar.gz")
	f.Fuzz(func(t *testing.T, name string) {
		got := SafeName(name)
		if !filepath.IsLocal(got) || !utf8.ValidString(got) || len(got) > 128 || got[0] == '.' || got[0] == '-' ||
			strings.ContainsAny(got, "/\\ \n\x00\"'`$*?[]<>|:;&") {
			t.Errorf("%q became %q", name, got)
		}
	})
}
