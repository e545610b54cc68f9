package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"slices"
)

//go:embed schema
var schemaFiles embed.FS

// A schema is the folder of one database's migrations. The two folders hold files of the same names,
// so a version number means the same in both. A released file is never edited.
type schema string

const (
	sqliteSchema   schema = "schema/sqlite"
	postgresSchema schema = "schema/postgres"
)

// migrations returns, in order, the scripts that bring a database from a version to the latest.
func (s schema) migrations(version int) (scripts []string, err error) {
	files, err := schemaFiles.ReadDir(string(s))
	if err != nil {
		return nil, err
	}
	if version > len(files) || version < 0 {
		return nil, fmt.Errorf("written by a newer chela (schema %d; this one knows %d), so it is left untouched; upgrade chela",
			version, len(files))
	}
	for _, file := range files[version:] {
		script, err := schemaFiles.ReadFile(string(s) + "/" + file.Name())
		if err != nil {
			return nil, err
		}
		scripts = append(scripts, string(script))
	}
	return scripts, nil
}

// A table is one that both databases have.
type table struct {
	name    string
	since   int    // It is the schema version that added the table.
	counter string // It is the column in which the database numbers the rows, or "".
	columns []column
}

// A column is described as SQLite has it.
type column struct {
	name     string
	kind     string // INTEGER, BIGINT, TEXT or BLOB
	required bool   // The column is NOT NULL.
	fallback string // It is the column's default, as SQL.
	isRowID  bool
}

// latestTables returns the tables of the latest schema, each after any that it refers to.
// It runs the migrations on a database in memory, and asks SQLite what they made.
func latestTables(ctx context.Context) (tables []table, err error) {
	scripts, err := sqliteSchema.migrations(0)
	if err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	err = txn{ctx: ctx}.run(db, sql.TxOptions{}, func(tx *txn) error {
		tables, err = migrateAndDescribe(tx, scripts)
		return err
	})
	return tables, err
}

// migrateAndDescribe runs the migrations on an empty database, and notes which of them added each table.
func migrateAndDescribe(tx *txn, scripts []string) (tables []table, err error) {
	since := map[string]int{}
	var names []string
	for i, script := range scripts {
		if _, err := tx.Exec(script); err != nil {
			return nil, err
		}
		names, err = scanAll(tx, scanText, `SELECT name FROM sqlite_schema
			WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY rowid`)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if since[name] == 0 {
				since[name] = i + 1
			}
		}
	}
	for _, name := range names {
		t, err := describeTable(tx, name)
		if err != nil {
			return nil, err
		}
		t.since = since[name]
		tables = append(tables, t)
	}
	return tables, nil
}

// describeTable reads a table's columns from SQLite's catalog.
func describeTable(tx *txn, name string) (table, error) {
	columns, err := scanAll(tx, scanColumn, `SELECT name, type, "notnull", coalesce(dflt_value, 'NULL'),
		pk = 1 AND type = 'INTEGER' AND (SELECT max(pk) FROM pragma_table_info($1)) = 1 FROM pragma_table_info($1)`, name)
	if err != nil {
		return table{}, err
	}
	references, err := scanAll(tx, scanText, `SELECT "from" FROM pragma_foreign_key_list($1)`, name)
	if err != nil {
		return table{}, err
	}
	t := table{name: name, columns: columns}
	for _, c := range columns {
		if c.isRowID && !slices.Contains(references, c.name) {
			t.counter = c.name
		}
	}
	return t, nil
}

func scanColumn(rows *sql.Rows) (c column, err error) {
	err = rows.Scan(&c.name, &c.kind, &c.required, &c.fallback, &c.isRowID)
	return c, err
}
