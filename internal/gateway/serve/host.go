package serve

import (
	"context"
	"errors"
	"fmt"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/radio"
	"radio-dm-gateway/rpc"
)

// host is the adapter's view of the other end, for one session.
type host struct {
	conn    *rpc.Conn
	session *session
}

func call[R any](ctx context.Context, h host, method string, params any) (result R, err error) {
	// A radio's backlog comes before the gateway has started, and the host must be able to reply to it.
	select {
	case <-h.session.started:
	case <-ctx.Done():
	}
	if h.session.running() == nil {
		return result, fmt.Errorf("%w: it is not connected", adapter.ErrHostRefused)
	}
	result, err = rpc.Call[R](ctx, h.conn, method, params)
	if _, answered := errors.AsType[*rpc.Error](err); answered || errors.Is(err, rpc.ErrNotReading) {
		err = refusal(method, err)
	}
	return result, err
}

// refusal leaves out the host's words: they end up in the log, and may quote the message.
func refusal(method string, err error) error {
	if answer, ok := errors.AsType[*rpc.Error](err); ok {
		return fmt.Errorf("%w %s with code %d", adapter.ErrHostRefused, method, answer.Code)
	}
	return fmt.Errorf("%w %s: %w", adapter.ErrHostRefused, method, err)
}

func (h host) ReadCommand(ctx context.Context, text string) (string, error) {
	result, err := call[rpc.Command](ctx, h, rpc.MethodReadCommand, rpc.PlainText{Text: text})
	return result.Command, err
}

func (h host) HandleMessage(ctx context.Context, m adapter.Message) (bool, error) {
	message := rpc.Message{Node: string(m.Node), Turn: m.Turn, Text: m.Text, Command: m.IsCommand, Context: m.Context, Role: "owner"}
	if m.Guest != nil {
		message.Role, message.Guest = "guest", &rpc.Guest{Prompt: m.Guest.Prompt, History: []rpc.Said{}, Tools: append([]string{}, m.Guest.Tools...)}
		for _, said := range m.Guest.History {
			message.Guest.History = append(message.Guest.History, rpc.Said(said))
		}
	}
	result, err := call[rpc.Taken](ctx, h, rpc.MethodHandleMessage, message)
	return result.Busy, err
}

func (h host) ReadHeldApproval(ctx context.Context, node radio.NodeID, question string) (string, bool, error) {
	result, err := call[rpc.Held](ctx, h, rpc.MethodReadHeldApproval, rpc.Question{Node: string(node), Question: question})
	return result.Command, result.Held, err
}

func (h host) Answer(ctx context.Context, node radio.NodeID, question, command string, approve bool) (bool, error) {
	result, err := call[rpc.Resolved](ctx, h, rpc.MethodAnswer, rpc.Answer{Node: string(node), Question: question, Command: command, Approve: approve})
	return result.Resolved, err
}

func (h host) Stop(ctx context.Context, node radio.NodeID, turn string) error {
	_, err := call[rpc.Empty](ctx, h, rpc.MethodStop, rpc.Turn{Node: string(node), Turn: turn})
	return err
}

// Alert does not wait for the gateway to start: a missed check-in goes out even if the radio will not open.
func (h host) Alert(ctx context.Context, chat, text string) error {
	result, err := rpc.Call[rpc.Alerted](ctx, h.conn, rpc.MethodAlert, rpc.Alert{To: chat, Text: text})
	if _, answered := errors.AsType[*rpc.Error](err); answered {
		return refusal(rpc.MethodAlert, err)
	} else if err == nil && !result.Delivered {
		return errors.New("the host could not deliver it: its own log says why")
	}
	return err
}

func (h host) Delivery(report adapter.Report) {
	h.conn.Notify(rpc.MethodDelivery, rpc.Delivery{
		Node: string(report.Node), Turn: report.Turn, Status: report.Status, Parts: report.Parts, Sent: report.Sent, Reason: report.Reason,
	})
}

// Link is silent about a link that the host itself has ended.
func (h host) Link(up bool, reason string) {
	if h.session.ctx.Err() == nil {
		h.conn.Notify(rpc.MethodLink, rpc.Link{Up: up, Reason: reason})
	}
}
