package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"radio-dm-gateway/internal/gateway"
	"radio-dm-gateway/internal/gateway/ble"
	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/gateway/history"
	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/internal/owner"
	"radio-dm-gateway/plugindata"
	"radio-dm-gateway/radio"
)

// borrow opens the radio, or finds why it cannot be.
func (e *examination) borrow(ctx context.Context, read settings.Settings) *owner.Session {
	session, err := owner.Open(ctx, owner.Request{
		DataDir: e.DataDir, Fallback: owner.TakeRadio, Command: "doctor", System: e.system,
		Settings: func() (settings.Settings, error) { return read, nil },
	})
	unsafe, isUnsafe := errors.AsType[*link.UnsafeError](err)
	_, held := errors.AsType[*plugindata.HeldError](err)
	switch {
	case err == nil:
	case isUnsafe:
		e.setRadio(unsafe.Radio)
		e.Findings = append(e.Findings, unsafe.Radio.Findings...)
	case held:
		e.find(radio.Fault, "folder-held", sentence(err), "If that gateway is still opening its radio, run this again in a minute. Otherwise stop that process.")
	case gateway.Retryable(err):
		e.explainLink(err)
	default:
		e.find(radio.Fault, "data-unreadable", sentence(err), "Mend or restore what it names. Deleting pins.json means pairing every node again.")
	}
	return session
}

func (e *examination) explainLink(err error) {
	if fault, is := errors.AsType[*ble.Fault](err); is {
		e.Findings = append(e.Findings, radio.Finding(*fault))
		return
	}
	code, problem := "unreachable", "The radio cannot be reached."
	switch {
	case errors.Is(err, link.ErrPortBusy):
		code, problem = "port-busy", "Another program has the radio's serial port."
	case errors.Is(err, link.ErrPortForbidden):
		code, problem = "port-forbidden", "This user may not open the radio's serial port."
	case errors.Is(err, link.ErrPortMissing):
		code, problem = "port-missing", "The radio's serial port is not there."
	case errors.Is(err, link.ErrNotARadio):
		code, problem = "not-a-radio", "What is at that address does not answer as a radio."
	}
	// The link's errors carry their own remedy.
	e.find(radio.Fault, code, problem, sentence(err))
}

func (e *examination) setRadio(info radio.Info) {
	info.Findings = nil
	e.Radio = &info
}

func (e *examination) checkLink(now control.Inspection) {
	e.URL, e.Link = now.Process.Settings["url"], owner.DescribeLink(now)
	if !e.Running {
		e.Link = "opened for this check, " + e.URL
	}
	e.setRadio(now.Radio)
	e.Findings = append(e.Findings, slices.DeleteFunc(slices.Clone(now.Faults), func(f radio.Finding) bool { return e.found(f.Code) })...)
	switch {
	case !now.Link.PausedUntil.IsZero():
		e.find(radio.Warning, "paused", "The radio is lent out until "+history.Clock(now.Link.PausedUntil, time.Now())+", and nobody is answered meanwhile.", "To take it back now, run: radio-dm-gateway pause 0")
	case now.Link.Competing:
		e.find(radio.Fault, "second-client", "Another client keeps taking the radio, which serves one at a time.",
			"Disconnect the phone app or the other program. To lend it the radio for a while, run: radio-dm-gateway pause 15m")
	case !now.Up && now.Link.Fault != nil:
		e.Findings = append(e.Findings, radio.Finding(*now.Link.Fault))
	case !now.Up:
		e.find(radio.Fault, "link-down", "The link is "+strings.TrimSuffix(owner.DescribeLink(now), ".")+".", "Check the radio's power, and its cable or network. The gateway reconnects by itself.")
	}
}
