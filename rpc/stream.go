package rpc

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"sync/atomic"
)

// stream is the jsonrpc2.ObjectStream of our framing. The library's own has no
// size limit, hangs up on a bad line and blocks on a reader that has stopped.
type stream struct {
	in       *bufio.Reader
	out      *Spool
	closer   io.Closer
	closed   chan struct{}
	log      *slog.Logger
	dropping atomic.Bool
}

func newStream(pipe io.ReadWriteCloser, log *slog.Logger) *stream {
	return &stream{
		in:     bufio.NewReaderSize(pipe, 32<<10),
		out:    NewSpool(pipe),
		closer: pipe,
		closed: make(chan struct{}),
		log:    log,
	}
}

// ReadObject answers bad lines itself and returns the next good one.
func (s *stream) ReadObject(into any) error {
	for {
		line, err := readLine(s.in)
		if errors.Is(err, ErrTooLong) {
			s.refuse(parseStart(line), &Error{Code: CodeInvalidRequest, Message: err.Error()})
			continue
		}
		if err != nil {
			return io.EOF // However the input ended, there is nothing to report.
		}
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		message, problem := parseLine(line)
		switch {
		case problem != nil:
			s.refuse(message, problem)
		case message.Method == nil && message.ID == nil:
			// Answering it could go back and forth for ever.
			s.log.Warn("ignored an answer that names no call")
		default:
			// Written out again, the line has only the fields that were checked.
			checked, err := json.Marshal(message)
			if err == nil && json.Unmarshal(checked, into) == nil {
				return nil
			}
			s.refuse(message, &Error{Code: CodeInvalidRequest, Message: "the line holds a value out of range"})
		}
	}
}

// refuse answers a bad line. The library cannot, since its ids are never null.
func (s *stream) refuse(bad envelope, problem *Error) {
	s.log.Warn("refused a line", "code", problem.Code)
	s.out.makeRoom(context.Background())
	_ = s.WriteObject(envelope{Version: "2.0", ID: bad.refusalID(), Error: toWire(problem)})
}

// WriteObject never blocks.
func (s *stream) WriteObject(object any) error {
	line, err := json.Marshal(object)
	if err != nil {
		return err
	}
	if len(line) > MaxLine {
		return ErrTooLong
	}
	_, err = s.out.Write(append(line, '\n'))
	full := errors.Is(err, ErrNotReading)
	if was := s.dropping.Swap(full); full && !was {
		s.log.Error("the other end has stopped reading; lines for it are dropped until it reads again")
	}
	return err
}

// Close is called once, by the library.
func (s *stream) Close() error {
	defer close(s.closed)
	s.out.Flush()
	return s.closer.Close()
}
