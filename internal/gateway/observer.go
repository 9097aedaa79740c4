package gateway

import (
	"errors"

	"radio-dm-gateway/internal/gateway/history"
	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/gateway/overheard"
	"radio-dm-gateway/radio"
)

// observer shows each event to the rules, and then to the log that the tools read.
type observer struct {
	link.Observer
	overheard *overheard.Log
	history   *history.Writer
}

func (o observer) LinkDown(cause error) {
	if !errors.Is(cause, link.ErrClosed) {
		o.history.LinkDown(cause, errors.Is(cause, link.ErrPaused))
	}
	o.Observer.LinkDown(cause)
}

func (o observer) Hear(event radio.Event) {
	o.Observer.Hear(event)
	o.overheard.Hear(event)
}
