package sqlitefile_test

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/chela-agent/chela/internal/store/sqlitefile"
)

// written returns the files that SQLite writes for a script, while it still has them open.
func written(t testing.TB, script string) (main, log []byte) {
	path := filepath.Join(t.TempDir(), "db")
	db, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec(script); err != nil {
		t.Fatal(err)
	}
	main, _ = os.ReadFile(path)
	log, _ = os.ReadFile(path + "-wal")
	return main, log
}

// values returns the rows of the table t.
func values(main, log []byte) (rows [][]any, unreadable int) {
	f := sqlitefile.New(bytes.NewReader(main), bytes.NewReader(log))
	for row, ok := range f.Tree(f.Roots()["t"]) {
		if ok {
			rows = append(rows, row.Values)
		} else {
			unreadable++
		}
	}
	for row := range f.Orphans() {
		rows = append(rows, row.Values)
	}
	return rows, unreadable
}

func TestEveryKindOfValue(t *testing.T) {
	long := strings.Repeat("語", 5000)
	want := [][]any{{nil, int64(0)}, {int64(1), int64(-129)}, {int64(1 << 40), int64(-1 << 63)}, {1.5, []byte{0, 255}}, {"", long}}
	for _, options := range []string{"PRAGMA page_size = 512;", "PRAGMA page_size = 65536;", "PRAGMA journal_mode = WAL;"} {
		main, log := written(t, options+`CREATE TABLE t (a, b);
			INSERT INTO t VALUES (NULL, 0), (1, -129), (1 << 40, -9223372036854775808), (1.5, x'00ff'), ('', '`+long+`')`)
		if got, unreadable := values(main, log); !reflect.DeepEqual(got, want) || unreadable > 0 {
			t.Errorf("%s gave %.200v, and %d unreadable", options, got, unreadable)
		}
	}
}

const thousandRows = `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)
	INSERT INTO t SELECT i, printf('%.*c', i * 3, 'x') FROM n;`

func TestTableWithoutRowID(t *testing.T) {
	main, log := written(t, `CREATE TABLE t (a PRIMARY KEY, b) WITHOUT ROWID;`+thousandRows)
	rows, _ := values(main, log)
	if len(rows) != 1000 || !reflect.DeepEqual(rows[999], []any{int64(1000), strings.Repeat("x", 3000)}) {
		t.Errorf("got %d rows", len(rows))
	}
}

func TestLostRootLosesNoRowAndRevivesNone(t *testing.T) {
	main, log := written(t, `CREATE TABLE t (a, b);`+thousandRows+`DELETE FROM t WHERE a > 600`)
	clear(main[4096 : 2*4096])
	if rows, unreadable := values(main, log); len(rows) != 600 || unreadable != 1 {
		t.Errorf("got %d rows, and %d unreadable", len(rows), unreadable)
	}
}

func TestTornTransactionInTheLogIsLeftOut(t *testing.T) {
	main, log := written(t, `PRAGMA journal_mode = WAL; CREATE TABLE t (a); INSERT INTO t VALUES (1); INSERT INTO t VALUES (2)`)
	log[len(log)-100] ^= 1
	if rows, _ := values(main, log); !reflect.DeepEqual(rows, [][]any{{int64(1)}}) {
		t.Errorf("got %v", rows)
	}
}

// FuzzFile checks that no damage causes a panic or a loop.
func FuzzFile(f *testing.F) {
	const script = `CREATE TABLE t (a PRIMARY KEY, b); INSERT INTO t VALUES (1, zeroblob(900)), ('b', 2.5), (3, zeroblob(400))`
	for _, options := range []string{"", "PRAGMA journal_mode = WAL;"} {
		main, log := written(f, "PRAGMA page_size = 512;"+options+script)
		f.Add(main, log)
	}
	f.Fuzz(func(_ *testing.T, main, log []byte) { values(main, log) })
}
