package recording

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"
)

const pollEvery = 250 * time.Millisecond

// File is an empty file.
type File interface {
	io.Writer
	Truncate(size int64) error
}

// Save writes a recording until ctx ends, and returns how many lines it has. After an error those can still be played.
func Save(ctx context.Context, file File, fetch func(Poll) (Batch, error)) (lines int, _ error) {
	var poll Poll
	for size := 0; ; {
		batch, err := fetch(poll)
		if err != nil {
			return lines, err
		}
		var text bytes.Buffer
		for _, line := range batch.Lines {
			_ = json.NewEncoder(&text).Encode(line) // a Line always encodes
		}
		if size+text.Len() > maxFile {
			return lines, errTooLarge
		}
		if _, err := file.Write(text.Bytes()); err != nil {
			return lines, errors.Join(err, file.Truncate(int64(size)))
		}
		size, lines = size+text.Len(), lines+len(batch.Lines)
		if len(batch.Lines) < maxBatch {
			if poll.Last {
				return lines, nil
			}
			select {
			case <-ctx.Done():
			case <-time.After(pollEvery):
			}
		}
		poll = Poll{ID: batch.ID, Last: ctx.Err() != nil}
	}
}
