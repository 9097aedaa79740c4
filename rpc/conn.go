package rpc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime/debug"

	"github.com/sourcegraph/jsonrpc2"
)

// maxWaiting bounds the calls that have begun and are not yet answered.
const maxWaiting = 256

// Conn is either end of a connection. It is safe for concurrent use.
type Conn struct {
	peer    *jsonrpc2.Conn
	stream  *stream
	methods Methods
	waiting chan struct{}
	log     *slog.Logger
	// ready holds handlers back until Open has filled in the Conn.
	ready chan struct{}
}

// Open starts answering methods on pipe, and owns it. A handler that makes calls
// of its own finds the Conn with From.
func Open(pipe io.ReadWriteCloser, methods Methods, log *slog.Logger) *Conn {
	c := &Conn{
		stream:  newStream(pipe, log),
		methods: methods,
		waiting: make(chan struct{}, maxWaiting),
		log:     log,
		ready:   make(chan struct{}),
	}
	ctx := context.WithValue(context.Background(), connKey{}, c)
	c.peer = jsonrpc2.NewConn(ctx, c.stream, dispatcher{c}, jsonrpc2.SetLogger(slog.NewLogLogger(log.Handler(), slog.LevelWarn)))
	close(c.ready)
	go func() {
		select {
		case <-c.stream.out.broken:
			c.Close()
		case <-c.Done():
		}
	}()
	return c
}

type connKey struct{}

// From returns the connection on which a handler's call arrived.
func From(ctx context.Context) *Conn { return ctx.Value(connKey{}).(*Conn) }

// Pipe joins the two directions of a connection. Closing it closes both.
func Pipe(in io.ReadCloser, out io.WriteCloser) io.ReadWriteCloser { return pipe{in, out} }

type pipe struct {
	io.ReadCloser
	io.WriteCloser
}

func (p pipe) Close() error { return errors.Join(p.WriteCloser.Close(), p.ReadCloser.Close()) }

// Call waits for the other end's answer. If that is an error, it is an *Error.
func Call[R any](ctx context.Context, c *Conn, method string, params any) (R, error) {
	var result R
	c.stream.out.makeRoom(ctx)
	if err := ctx.Err(); err != nil {
		return result, err
	}
	err := c.peer.Call(ctx, method, params, &result)
	return result, fromWire(err)
}

// Notify never blocks. A notification that cannot be written is lost.
func (c *Conn) Notify(method string, params any) {
	_ = c.peer.Notify(context.Background(), method, params)
}

// Done is closed when the connection has ended.
func (c *Conn) Done() <-chan struct{} { return c.peer.DisconnectNotify() }

// Close ends the connection, after a short wait for what is still unwritten.
func (c *Conn) Close() {
	_ = c.peer.Close()
	<-c.stream.closed
}

type dispatcher struct{ *Conn }

// Handle runs on the goroutine that reads, which keeps the calls in order.
func (c dispatcher) Handle(ctx context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) {
	<-c.ready
	c.stream.out.makeRoom(ctx)

	method, known := c.methods[request.Method]
	if !known {
		c.reply(request, nil, &Error{Code: CodeUnknownMethod, Message: fmt.Sprintf("there is no method %.64q", request.Method)})
		return
	}
	if method.waits && len(c.waiting) == maxWaiting {
		c.reply(request, nil, &Error{Code: CodeFailed, Message: "too many calls are waiting", Retryable: true})
		return
	}
	defer c.recoverPanic(request)
	finish, err := method.begin(ctx, request.Params)
	switch {
	case err != nil:
		c.reply(request, nil, err)
	case method.waits:
		c.waiting <- struct{}{}
		go func() {
			defer func() { <-c.waiting }()
			defer c.recoverPanic(request)
			result, err := finish()
			c.reply(request, result, err)
		}()
	default:
		result, err := finish()
		c.reply(request, result, err)
	}
}

// recoverPanic turns a handler's panic into an answer, so that no caller is left waiting.
func (c *Conn) recoverPanic(request *jsonrpc2.Request) {
	if cause := recover(); cause != nil {
		// Only its type: the value might hold a message's text.
		c.log.Error("a call panicked", "method", request.Method, "panic", fmt.Sprintf("%T", cause), "stack", string(debug.Stack()))
		c.reply(request, nil, &Error{Code: CodeInternal, Message: "internal error in " + request.Method})
	}
}

func (c *Conn) reply(request *jsonrpc2.Request, result any, failure error) {
	if request.Notif {
		return
	}
	var err error
	if ctx := context.Background(); failure != nil {
		err = c.peer.ReplyWithError(ctx, request.ID, toWire(failure))
	} else {
		err = c.peer.Reply(ctx, request.ID, result)
	}
	if err != nil { // If the answer itself was at fault, this one gets through.
		_ = c.peer.ReplyWithError(context.Background(), request.ID, toWire(&Error{Code: CodeInternal, Message: "the answer could not be written: " + err.Error()}))
	}
}
