package rpc

import "context"

// Host is what a Go program does when the gateway calls. The functions run one
// at a time, in the order of the calls, and the gateway waits 5 s for each. So
// start the agent's work, AskApproval included, on a goroutine of its own. Only
// HandleMessage is required.
type Host struct {
	// HandleMessage starts a turn, which the host ends with EndTurn. After an
	// error the message counts as never handed over.
	HandleMessage func(gateway *Client, message Message) (busy bool, err error)
	// ReadCommand returns the command that the host would run for this plain text, or "".
	ReadCommand func(text string) string
	// ReadHeldApproval and Answer are needed by a host that calls AskApproval.
	ReadHeldApproval func(Question) (command string, held bool)
	Answer           func(Answer) (resolved bool)
	Stop             func(Turn)
	Delivery         func(Delivery)
	Link             func(Link)
	// Alert is needed with the setting alert_to. It runs beside the others, and has 30 s.
	Alert func(Alert) (delivered bool)
}

func (h Host) methods(client func() *Client) Methods {
	var calls sequence
	return Methods{
		MethodHandleMessage: inSequence(&calls, func(message Message) (Taken, error) {
			busy, err := h.HandleMessage(client(), message)
			return Taken{busy}, err
		}),
		MethodReadCommand: inSequence(&calls, func(plain PlainText) (result Command, _ error) {
			if h.ReadCommand != nil {
				result.Command = h.ReadCommand(plain.Text)
			}
			return result, nil
		}),
		MethodReadHeldApproval: inSequence(&calls, func(question Question) (result Held, _ error) {
			if h.ReadHeldApproval != nil {
				result.Command, result.Held = h.ReadHeldApproval(question)
			}
			return result, nil
		}),
		MethodAnswer: inSequence(&calls, func(answer Answer) (Resolved, error) {
			return Resolved{h.Answer != nil && h.Answer(answer)}, nil
		}),
		MethodAlert: Slow(func(_ context.Context, alert Alert) (Alerted, error) {
			return Alerted{h.Alert != nil && h.Alert(alert)}, nil
		}),
		MethodStop:     inSequence(&calls, optional(h.Stop)),
		MethodDelivery: inSequence(&calls, optional(h.Delivery)),
		MethodLink:     inSequence(&calls, optional(h.Link)),
	}
}

func optional[P any](handle func(P)) func(P) (Empty, error) {
	return func(params P) (Empty, error) {
		if handle != nil {
			handle(params)
		}
		return Empty{}, nil
	}
}

// sequence runs handlers in order but off the goroutine that reads, so that they can call back.
type sequence struct{ lastDone chan struct{} }

func inSequence[P, R any](s *sequence, handle func(P) (R, error)) Method {
	return Staged(func(_ context.Context, params P) (func() (R, error), error) {
		previous, done := s.lastDone, make(chan struct{})
		s.lastDone = done
		return func() (R, error) {
			defer close(done)
			if previous != nil {
				<-previous
			}
			return handle(params)
		}, nil
	})
}
