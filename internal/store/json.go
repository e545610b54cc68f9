package store

import (
	"database/sql/driver"
	"encoding/json"
	"strings"
)

// jsonValue stores a value as JSON text.
type jsonValue struct {
	value     any
	omitEmpty bool // An empty object is stored as "", which saves decoding it.
}

func asJSON(value any) driver.Valuer { return jsonValue{value: value} }

func (j jsonValue) Value() (driver.Value, error) {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(j.value)
	text := strings.TrimSpace(out.String())
	if j.omitEmpty && text == "{}" {
		text = ""
	}
	return text, err
}

// scanReadable decodes the rows of a query whose one column is JSON, and leaves out those
// that it cannot, so that one does not hide the rest.
func scanReadable[T any](tx *txn, query string, args ...any) (values []T, err error) {
	texts, err := scanAll(tx, scanText, query, args...)
	for _, text := range texts {
		var value T
		if json.Unmarshal([]byte(text), &value) == nil {
			values = append(values, value)
		}
	}
	return values, err
}
