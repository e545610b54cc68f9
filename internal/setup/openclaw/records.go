package openclaw

import (
	"bufio"
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxRecordBytes bounds one event of a transcript, and with it the memory that an import takes.
const maxRecordBytes = 64 << 20

// records passes the JSON of each event of a transcript to use, which must not
// keep it. It can be called again, and then passes the same, and any added since.
type records func(ctx context.Context, use func(record []byte) error) error

func newDecompressor(r io.Reader) (*zstd.Decoder, error) {
	return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxRecordBytes))
}

// fileRecords reads a JSONL file, which may be compressed.
func fileRecords(path string) records {
	return func(ctx context.Context, use func([]byte) error) error {
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			return errors.New("it is not a regular file")
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		if !strings.HasSuffix(path, ".zst") {
			return lineRecords(ctx, file, use)
		}
		plain, err := newDecompressor(file)
		if err != nil {
			return err
		}
		defer plain.Close()
		if err := lineRecords(ctx, plain, use); err != nil {
			return fmt.Errorf("%s: %w", filepath.Base(path), err)
		}
		return nil
	}
}

func lineRecords(ctx context.Context, r io.Reader, use func([]byte) error) error {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxRecordBytes)
	lines.Split(splitLines())
	for lines.Scan() && ctx.Err() == nil {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			if err := use(line); err != nil {
				return err
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a line is over the limit of %d MiB", maxRecordBytes>>20)
	}
	return errors.Join(lines.Err(), ctx.Err())
}

// splitLines is [bufio.ScanLines] without its search of a long line from the start after each read.
func splitLines() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}

// records reads a session's rows, of which the larger are compressed.
func (d *database) records(sessionID string) records {
	return func(ctx context.Context, use func([]byte) error) error {
		decompressor, err := newDecompressor(nil)
		if err != nil {
			return err
		}
		defer decompressor.Close()
		const query = `SELECT event_json, event_zstd FROM transcript_events WHERE session_id = ? ORDER BY seq`
		var plain, packed sql.RawBytes
		return d.each(ctx, "transcript_events", query,
			[]any{&plain, &packed}, func() error {
				if len(packed) == 0 {
					return use(plain)
				}
				record, err := decompressor.DecodeAll(packed, nil)
				if err != nil {
					record = nil // An empty record counts as damaged.
				}
				return use(record)
			}, sessionID)
	}
}
