package rpc

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// exitTimeout is how long the gateway has to exit once its stdin is closed.
const exitTimeout = 5 * time.Second

// Client is a host's end of the protocol. It is safe for concurrent use.
type Client struct {
	conn *Conn
	wait func() error
}

// Start runs command, which is "radio-dm-gateway serve", and hosts it. The
// gateway's log goes to this program's stderr unless command.Stderr is set.
func Start(command *exec.Cmd, host Host) (*Client, error) {
	if command.Stderr == nil {
		command.Stderr = os.Stderr
	}
	stdin, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := command.StdoutPipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	return newClient(Pipe(stdout, stdin), host, sync.OnceValue(func() error {
		defer time.AfterFunc(exitTimeout, func() { _ = command.Process.Kill() }).Stop()
		return command.Wait()
	})), nil
}

// Attach hosts a gateway that is already running at the far end of pipe.
func Attach(pipe io.ReadWriteCloser, host Host) *Client {
	return newClient(pipe, host, func() error { return nil })
}

func newClient(pipe io.ReadWriteCloser, host Host, wait func() error) *Client {
	client, ready := &Client{wait: wait}, make(chan struct{})
	client.conn = Open(pipe, host.methods(func() *Client { <-ready; return client }), slog.Default())
	close(ready)
	return client
}

// Connect opens the radio, and fills in Protocol. Messages may arrive before it returns.
func (c *Client) Connect(ctx context.Context, params Connect) (Connected, error) {
	params.Protocol = Protocol
	return Call[Connected](ctx, c.conn, MethodConnect, params)
}

// Send queues a reply or a notice. A text too long for a line is shortened, to
// what is still far more than the radio will carry.
func (c *Client) Send(ctx context.Context, params Send) (Queued, error) {
	for limit := MaxLine; ; limit /= 2 {
		if len(params.Text) > limit {
			params.Text = strings.ToValidUTF8(params.Text[:limit], "?")
		}
		result, err := Call[Queued](ctx, c.conn, MethodSend, params)
		if !errors.Is(err, ErrTooLong) || limit == 0 {
			return result, err
		}
	}
}

// AskApproval returns once the question is on the air or given up; the decision
// comes to Host.Answer. After an error, or unless Sent, deny the command.
func (c *Client) AskApproval(ctx context.Context, params AskApproval) (Asked, error) {
	return Call[Asked](ctx, c.conn, MethodAskApproval, params)
}

// Withdraw closes a question that the host no longer holds.
func (c *Client) Withdraw(ctx context.Context, params Question) error {
	return c.do(ctx, MethodWithdraw, params)
}

// EndTurn lets the node's next message through.
func (c *Client) EndTurn(ctx context.Context, params EndTurn) error {
	return c.do(ctx, MethodEndTurn, params)
}

// Status reports the link, the budget, the queues and the drops.
func (c *Client) Status(ctx context.Context) (StatusResult, error) {
	return Call[StatusResult](ctx, c.conn, MethodStatus, Empty{})
}

// Disconnect releases the radio and the data folder. Connect may follow.
func (c *Client) Disconnect(ctx context.Context) error {
	return c.do(ctx, MethodDisconnect, Empty{})
}

func (c *Client) do(ctx context.Context, method string, params any) error {
	_, err := Call[Empty](ctx, c.conn, method, params)
	return err
}

// Done is closed when the gateway has gone. Deny any approval that is still held.
func (c *Client) Done() <-chan struct{} { return c.conn.Done() }

// Close ends the gateway, waits for it and reports how it exited.
func (c *Client) Close() error {
	c.conn.Close()
	return c.wait()
}
