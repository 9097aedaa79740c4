package rpc

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/sourcegraph/jsonrpc2"
)

// The codes of an Error.
const (
	CodeParse          = jsonrpc2.CodeParseError
	CodeInvalidRequest = jsonrpc2.CodeInvalidRequest
	CodeUnknownMethod  = jsonrpc2.CodeMethodNotFound
	CodeInvalidParams  = jsonrpc2.CodeInvalidParams
	CodeInternal       = jsonrpc2.CodeInternalError
	// CodeFailed is for a call that was well formed and could not be carried out.
	CodeFailed = -32000
)

var (
	// ErrClosed is what calls return once the connection has ended.
	ErrClosed = errors.New("the connection is closed")
	// ErrTooLong refuses a line over MaxLine.
	ErrTooLong = errors.New("the line is longer than 1 MiB")
)

// Error is the other end's answer to a call that was wrong or failed. A handler
// returns one to choose its code; any other error is sent as CodeFailed.
type Error struct {
	Code    int64
	Message string
	// Retryable says that the same call may succeed later.
	Retryable bool
}

func (e *Error) Error() string { return e.Message }

// InvalidParams makes the error for params that no retry will mend.
func InvalidParams(format string, args ...any) *Error {
	return &Error{Code: CodeInvalidParams, Message: fmt.Sprintf(format, args...)}
}

type errorData struct {
	Retryable bool `json:"retryable"`
}

func toWire(err error) *jsonrpc2.Error {
	ours, ok := errors.AsType[*Error](err)
	if !ok {
		ours = &Error{Code: CodeFailed}
	}
	wire := &jsonrpc2.Error{Code: ours.Code, Message: err.Error()}
	wire.SetError(errorData{ours.Retryable})
	return wire
}

func fromWire(err error) error {
	if errors.Is(err, jsonrpc2.ErrClosed) {
		return ErrClosed
	}
	wire, ok := errors.AsType[*jsonrpc2.Error](err)
	if !ok {
		return err
	}
	var data errorData
	retryable := wire.Data != nil && json.Unmarshal(*wire.Data, &data) == nil && data.Retryable
	return &Error{Code: wire.Code, Message: wire.Message, Retryable: retryable}
}
