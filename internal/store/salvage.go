package store

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/store/sqlitefile"
)

// jsonColumns hold JSON or nothing. A page has no checksum, so JSON that does not parse is the only sign of damage inside
// a row. The text beside a column is one that each of its values has, where two tables are otherwise alike.
var jsonColumns = map[string]string{
	"conversations.settings": "", "conversations.state": "", "heads.head": "", "entries.detail": "", "entries.attached": "",
	"calls.call": "", "audit.event": "", "memos.value": "", "cron_jobs.job": `"schedule":`, "cron_runs.run": `"jobId":`,
}

// A salvager copies the readable rows of a damaged file into an empty database of the latest schema.
type salvager struct {
	tx      *txn
	columns map[string][]column
	result  Repaired
}

func salvage(damaged *sqlitefile.File, tx *txn, agentID string) (Repaired, error) {
	latest, err := latestTables(tx.ctx)
	if err != nil {
		return Repaired{}, err
	}
	columns := map[string][]column{}
	for _, t := range latest {
		columns[t.name] = t.columns
	}
	s := &salvager{tx: tx, columns: columns, result: Repaired{Incomplete: []string{}, Gaps: []Gap{}, Recovered: []string{}}}
	roots := damaged.Roots()
	// The index says exactly which messages there were. It is read first, so that its pages are not taken for orphans.
	indexed, err := noteIndexedEntries(tx, damaged, roots["sqlite_autoindex_entries_1"])
	if err != nil {
		return Repaired{}, err
	}
	for _, t := range latest {
		root, named := roots[t.name]
		if named || t.since <= damaged.Version || damaged.Version == 0 { // Zero is an unknown version, which may have any table.
			if err := s.copyTree(damaged, root, t.name); err != nil {
				return Repaired{}, err
			}
		}
	}
	if root, isBackup := roots["packed_blobs"]; isBackup {
		columns["packed_blobs"] = []column{{name: "blob_id", kind: "TEXT"}, {name: "part", kind: "INTEGER"}, {name: "data", kind: "BLOB"}}
		if _, err := tx.Exec(packedTable); err != nil {
			return Repaired{}, err
		}
		if err := s.copyTree(damaged, root, "packed_blobs"); err != nil {
			return Repaired{}, err
		}
	}
	if err := s.copyOrphans(damaged); err != nil {
		return Repaired{}, err
	}
	if err := restoreCounters(tx, damaged, roots["sqlite_sequence"]); err != nil {
		return Repaired{}, err
	}
	s.result.GapsAreExact = indexed || !slices.Contains(s.result.Incomplete, "entries")
	if len(s.result.Incomplete) == 0 {
		return s.result, nil
	}
	m := reconciler{tx: tx, result: &s.result}
	err = m.reconcile(agentID)
	return s.result, err
}

func (s *salvager) copyTree(damaged *sqlitefile.File, root uint32, table string) error {
	whole := true
	for row, readable := range damaged.Tree(root) {
		if !readable || !s.fits(row, table) {
			whole = false
			continue
		}
		stored, err := s.insert(row, table)
		if err != nil {
			return err
		}
		whole = whole && stored
	}
	if !whole {
		s.result.Incomplete = append(s.result.Incomplete, table)
	}
	return nil
}

// copyOrphans gives each row that was cut off from its table to the one incomplete table that it fits.
func (s *salvager) copyOrphans(damaged *sqlitefile.File) error {
	if len(s.result.Incomplete) == 0 {
		return nil
	}
	for row := range damaged.Orphans() {
		candidates := slices.DeleteFunc(slices.Clone(s.result.Incomplete), func(table string) bool {
			return row.Keyed != (table == "memos") || !s.fits(row, table) // Outside memos, keyed rows belong to indexes.
		})
		if len(candidates) != 1 {
			continue
		}
		if _, err := s.insert(row, candidates[0]); err != nil {
			return err
		}
	}
	return nil
}

// fits reports whether a row has a table's columns. It may lack the last ones, if a later schema added those.
func (s *salvager) fits(row sqlitefile.Row, table string) bool {
	columns := s.columns[table]
	if len(row.Values) > len(columns) {
		return false
	}
	for i, c := range columns {
		if i >= len(row.Values) {
			if c.required && c.fallback == "NULL" {
				return false
			}
		} else if !c.takes(row.Values[i], table) || c.isRowID && !row.Keyed && row.Values[i] != nil {
			return false
		}
	}
	return true
}

func (c column) takes(value any, table string) bool {
	switch value := value.(type) {
	case nil:
		return !c.required
	case int64:
		return c.kind != "TEXT" && c.kind != "BLOB"
	case []byte:
		return c.kind == "BLOB" || c.kind == "TEXT"
	case string:
		mark, isJSON := jsonColumns[table+"."+c.name]
		return c.kind == "TEXT" && (!isJSON || value == "" || json.Valid([]byte(value)) && strings.Contains(value, mark))
	}
	return c.kind == "REAL"
}

// insert reports false for a row whose key is taken.
func (s *salvager) insert(row sqlitefile.Row, table string) (stored bool, err error) {
	var names []string
	for i, c := range s.columns[table][:len(row.Values)] {
		names = append(names, c.name)
		if c.isRowID && !row.Keyed {
			row.Values[i] = row.ID
		}
	}
	query := fmt.Sprintf(`INSERT OR IGNORE INTO %s (%s) VALUES %s`, table, strings.Join(names, ", "), placeholders(1, len(names)))
	result, err := s.tx.Exec(query, row.Values...)
	if err != nil {
		return false, err
	}
	added, err := result.RowsAffected()
	s.result.Rows += int(added)
	return added > 0, err
}

// restoreCounters keeps the numbers of deleted rows from being used again. Conversations and runs remember numbers
// from the inbox, so those still bound its counter if that is lost.
func restoreCounters(tx *txn, damaged *sqlitefile.File, root uint32) error {
	var lastTaken int64
	err := tx.QueryRow(`SELECT max((SELECT coalesce(max(settings ->> '$.ticket.id'), 0) FROM conversations),
		(SELECT coalesce(max(seq), 0) FROM cron_runs))`).Scan(&lastTaken)
	if err != nil {
		return err
	}
	counters := map[string]int64{"inbox": lastTaken}
	for row := range damaged.Tree(root) {
		if len(row.Values) == 2 {
			table, _ := row.Values[0].(string)
			last, _ := row.Values[1].(int64)
			counters[table] = max(counters[table], last)
		}
	}
	for table, last := range counters {
		err := All(
			statement(`INSERT INTO sqlite_sequence SELECT $1, 0 WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = $1)`, table),
			statement(`UPDATE sqlite_sequence SET seq = max(seq, $1) WHERE name = $2`, last, table))(tx)
		if err != nil {
			return err
		}
	}
	return nil
}

// noteIndexedEntries fills the temporary table expected from the index of entries, and reports whether that was whole.
func noteIndexedEntries(tx *txn, damaged *sqlitefile.File, root uint32) (whole bool, err error) {
	_, err = tx.Exec(`CREATE TEMP TABLE expected (conversation INTEGER, seq INTEGER, PRIMARY KEY (conversation, seq)) WITHOUT ROWID`)
	if err != nil {
		return false, err
	}
	whole = true
	for row, readable := range damaged.Tree(root) {
		if !readable || len(row.Values) != 3 {
			whole = false
			continue
		}
		conversation, isNumber := row.Values[0].(int64)
		seq, alsoNumber := row.Values[1].(int64)
		if !isNumber || !alsoNumber {
			whole = false
			continue
		}
		if _, err := tx.Exec(`INSERT OR IGNORE INTO expected VALUES ($1, $2)`, conversation, seq); err != nil {
			return false, err
		}
	}
	return whole, nil
}
