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

	"github.com/sourcegraph/jsonrpc2"
)

// stream is the jsonrpc2.ObjectStream of our framing. The library's own has no
// size limit, hangs up on a bad line and blocks on a reader that has stopped.
type stream struct {
	in     *bufio.Reader
	out    *Spool
	closer io.Closer
	closed chan struct{}
	log    *slog.Logger
	// content is the params or the result of the line just read. It goes round the
	// library, which would scan it six more times and encode it again.
	content  json.RawMessage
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
			if s.content, message.Params = message.Params, nil; message.Result != nil {
				s.content, message.Result = message.Result, json.RawMessage("null")
			}
			small, err := json.Marshal(message)
			if err == nil && json.Unmarshal(small, into) == nil {
				return nil
			}
			s.refuse(message, &Error{Code: CodeInvalidRequest, Message: "the line holds a value out of range"})
		}
	}
}

func (s *stream) takeContent() (content json.RawMessage) {
	content, s.content = s.content, nil
	return content
}

// answer is a response. It too goes round the library, which would scan a result three times.
type answer struct {
	Version string          `json:"jsonrpc"`
	ID      any             `json:"id"`
	Result  any             `json:"result,omitempty"`
	Error   *jsonrpc2.Error `json:"error,omitempty"`
}

func (s *stream) answer(id, result any, failure error) error {
	if failure != nil {
		return s.WriteObject(answer{Version: "2.0", ID: id, Error: toWire(failure)})
	}
	return s.WriteObject(answer{Version: "2.0", ID: id, Result: &result})
}

func (s *stream) refuse(bad envelope, problem *Error) {
	s.log.Warn("refused a line", "code", problem.Code)
	s.out.makeRoom(context.Background())
	_ = s.answer(bad.refusalID(), nil, problem)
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
