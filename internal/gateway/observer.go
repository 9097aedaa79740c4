package gateway

import (
	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/gateway/overheard"
	"radio-dm-gateway/radio"
)

// observer shows each event to the rules, and then to the log that the tools read.
type observer struct {
	link.Observer
	overheard *overheard.Log
}

func (o observer) Hear(event radio.Event) {
	o.Observer.Hear(event)
	o.overheard.Hear(event)
}
