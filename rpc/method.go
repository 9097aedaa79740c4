package rpc

import (
	"context"
	"encoding/json"
	"errors"
)

// Methods are the calls that one end answers, by name. A handler's context ends
// with the connection.
type Methods map[string]Method

// Method is a handler, made by Quick, Slow or Staged.
type Method struct {
	begin func(ctx context.Context, params *json.RawMessage) (finish func() (any, error), err error)
	// waits says that finish needs a goroutine of its own.
	waits bool
}

// Quick answers before the next line is read, so it must not wait for the other end.
func Quick[P, R any](handle func(context.Context, P) (R, error)) Method {
	method := Slow(handle)
	method.waits = false
	return method
}

// Slow answers from a goroutine of its own, in no order with other calls.
func Slow[P, R any](handle func(context.Context, P) (R, error)) Method {
	return Staged(func(ctx context.Context, params P) (func() (R, error), error) {
		return func() (R, error) { return handle(ctx, params) }, nil
	})
}

// Staged takes effect in order and answers later: begin runs before the next
// line is read, and the function that it returns on a goroutine of its own.
func Staged[P, R any](begin func(context.Context, P) (func() (R, error), error)) Method {
	return Method{waits: true, begin: func(ctx context.Context, raw *json.RawMessage) (func() (any, error), error) {
		var params P
		if err := decodeParams(raw, &params); err != nil {
			return nil, err
		}
		finish, err := begin(ctx, params)
		return func() (any, error) { return finish() }, err
	}}
}

func decodeParams(raw *json.RawMessage, into any) error {
	if raw == nil {
		return nil
	}
	err := json.Unmarshal(*raw, into)
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case err == nil:
		return nil
	case !ok:
		return InvalidParams("params: %v", err)
	case mismatch.Field == "":
		return InvalidParams("params must be an object")
	default:
		return InvalidParams("%q cannot be a JSON %.40s", mismatch.Field, mismatch.Value)
	}
}
