package store

import (
	"database/sql"
	"encoding/json"
	"time"

	"github.com/chela-agent/chela/internal/base/blob"
)

// An AnnotationKind says what an [Annotation] shows. Its value is stored.
type AnnotationKind string

// The kinds.
const (
	AnnotatedCommand AnnotationKind = "command" // Text is a chat command, as it was typed.
	AnnotatedAnswer  AnnotationKind = "answer"  // Text is the runtime's own, such as a command's answer.
	AnnotatedUnsent  AnnotationKind = "unsent"  // Text is a message that did not reach the model.
	AnnotatedWarning AnnotationKind = "warning"
	AnnotatedFailure AnnotationKind = "failure" // Text says why a turn has no whole answer.
	AnnotatedStop    AnnotationKind = "stop"
	AnnotatedFiles   AnnotationKind = "files" // Files went with the entry.
	AnnotatedEdit    AnnotationKind = "edit"  // The user has taken back the entries from First up to this one.
)

// An Annotation is shown to the reader of a conversation beside its transcript. No model is sent it. Its JSON form is stored.
type Annotation struct {
	ID   int64          `json:"-"`
	Seq  int64          `json:"-"` // It is the entry that the annotation follows, or 0.
	At   time.Time      `json:"-"`
	Kind AnnotationKind `json:"-"`

	Text  string      `json:"text,omitempty"`
	Files []blob.File `json:"files,omitempty"`
	First int64       `json:"first,omitempty"`
	// Early says that a warning's turn gave no whole answer, for which the warning may be the only sign.
	Early bool `json:"early,omitempty"`
}

// Annotate adds annotations to a conversation, unless that has been deleted.
func Annotate(conversation int64, annotations ...Annotation) Change {
	changes := make([]Change, len(annotations))
	for i, a := range annotations {
		changes[i] = statement(`INSERT INTO annotations (conversation, seq, at, kind, body)
			SELECT id, CAST($2 AS BIGINT), CAST($3 AS BIGINT), CAST($4 AS TEXT), CAST($5 AS TEXT) FROM conversations WHERE id = $1`,
			conversation, a.Seq, a.At.UnixMilli(), string(a.Kind), asJSON(a))
	}
	return All(changes...)
}

// KeepFiles ties the copies that [Blobs.SaveFile] made to an entry, so that they are kept for as long as it is.
func KeepFiles(conversation, seq int64, files []blob.File) Change {
	changes := make([]Change, len(files))
	for i, file := range files {
		changes[i] = blobRef{blob: file.Blob, conversation: conversation, seq: seq}.insert
	}
	return All(changes...)
}

func scanAnnotation(rows *sql.Rows) (a Annotation, err error) {
	var at int64
	var body sql.RawBytes
	err = rows.Scan(&a.ID, &a.Seq, &at, &a.Kind, &body)
	if err == nil {
		a.At = time.UnixMilli(at)
		_ = json.Unmarshal(body, &a) // One that cannot be read still shows its kind.
	}
	return a, err
}
