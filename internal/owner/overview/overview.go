// Package overview is how a gateway stands, from its live state and its last
// day's history. The page and the status command both show it.
package overview

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/gateway/history"
	"radio-dm-gateway/internal/owner"
	"radio-dm-gateway/internal/owner/doctor"
	"radio-dm-gateway/radio"
)

const (
	// Window is how far back it looks.
	Window         = 24 * time.Hour
	inspectTimeout = 5 * time.Second
)

// ErrStuck says that a gateway took the connection and gave no answer.
var ErrStuck = errors.New("the gateway does not answer")

// Overview is one moment.
type Overview struct {
	Now time.Time
	// Gateway is nil for Err, which the first finding then explains.
	Gateway *control.Inspection
	Err     error
	History history.Report
	// Findings are whatever needs the owner, worst first.
	Findings []radio.Finding
	// Nodes are the allowed ones, those that need the owner first.
	Nodes []Node
}

// Watcher follows one data folder.
type Watcher struct {
	dataDir string
	history *history.Reader
}

// NewWatcher opens nothing yet.
func NewWatcher(dataDir string) *Watcher { return &Watcher{dataDir, history.NewReader(dataDir)} }

// Inspect asks the gateway that serves a folder. It fails with control.ErrNoGateway or ErrStuck.
func Inspect(ctx context.Context, dataDir string) (*control.Inspection, error) {
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	session, err := owner.Open(ctx, owner.Request{DataDir: dataDir})
	if err != nil {
		return nil, control.ErrNoGateway
	}
	defer session.Close(ctx)
	now, err := session.Inspect(ctx)
	switch {
	case err == nil:
		return &now, nil
	case ctx.Err() != nil:
		return nil, ErrStuck
	}
	return nil, control.ErrNoGateway // It stopped during the call.
}

// findStranger names only the latest, and not for long: it may be the owner's new radio, or anyone's.
func (o *Overview) findStranger() {
	if all := o.Gateway.Strangers; len(all) > 0 && o.Now.Sub(all[len(all)-1].At) < time.Hour {
		latest := all[len(all)-1]
		o.Findings = append(o.Findings, radio.Finding{
			Code: "stranger", Severity: radio.Warning, Fix: "If it is yours, run: radio-dm-gateway pair",
			Problem: fmt.Sprintf("%s is not allowed, so its message at %s got no answer.", latest.ID, history.Clock(latest.At, o.Now)),
		})
	}
}

// Look never fails: what goes wrong is a finding.
func (w *Watcher) Look(ctx context.Context) Overview { return w.With(Inspect(ctx, w.dataDir)) }

// With is Look for a result of Inspect.
func (w *Watcher) With(gateway *control.Inspection, absent error) Overview {
	o := Overview{Now: time.Now(), Gateway: gateway, Err: absent, Findings: []radio.Finding{}, Nodes: []Node{}}
	var err error
	o.History, err = w.history.Read(history.Query{Since: o.Now.Add(-Window), Running: !errors.Is(absent, control.ErrNoGateway)})
	switch {
	case o.History.Absent != nil:
		o.Findings = append(o.Findings, *o.History.Absent)
	case gateway == nil:
		o.Findings = append(o.Findings, radio.Finding{Code: "gateway-stuck", Severity: radio.Fault, Problem: "Its process is there, but gives no status.", Fix: "Restart the agent's host."})
	default:
		// That a listed node has not written yet needs nothing of the owner.
		o.Findings = slices.DeleteFunc(append(o.Findings, doctor.Live(*gateway)...), func(f radio.Finding) bool { return f.Code == "key-unpinned" })
		o.addNodes()
		o.findStranger()
	}
	if err != nil {
		o.Findings = append(o.Findings, radio.Finding{
			Code: "history-unreadable", Severity: radio.Warning, Problem: "The gateway " + err.Error() + ".", Fix: "Mend or delete that file. Messages do not depend on it.",
		})
	}
	doctor.WorstFirst(o.Findings)
	return o
}
